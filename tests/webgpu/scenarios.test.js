import { beforeAll, describe, expect, test } from "@jest/globals";
import { tryOn } from "./hosts.js";
import { SCENARIOS } from "./trials/scenarios.js";

describe.each(["chromium", "dawn"])("on %s", (host) => {
  let outcomes;
  beforeAll(async () => {
    outcomes = await tryOn(host, "scenarios.playAll");
  }, 600_000);

  test.each(Object.keys(SCENARIOS))("%s", (name) => {
    const [found, expected] = outcomes[name];
    expect(found).toEqual(expected);
  });
});
