// A bare org/name, with a hub on loopback. tests/browser/bert-names.test.js has what it means in a page.
import { afterEach, expect, test } from "@jest/globals";
import { loadBert } from "tensorlane/bert";
import { failure } from "../support/expectations.js";
import { status } from "../support/faulty-server.js";
import { withSite } from "../support/mutable-site.js";
import { filesOf, folderOf, withBert } from "../support/torch-fixtures.js";

const [START, ENDPOINT] = [process.cwd(), process.env.HF_ENDPOINT];
afterEach(() => {
  process.chdir(START);
  process.env.HF_ENDPOINT = ENDPOINT ?? "";
});

const under = (prefix, name) =>
  Object.fromEntries(Object.entries(filesOf(name)).map(([path, bytes]) => [prefix + path, bytes]));

/** The hub's owner/name has 16 dimensions. The current folder gets the files that are given. */
function withHub(files, use) {
  return withSite(under("/owner/name/resolve/main/", "embedder"), (hub) => {
    process.env.HF_ENDPOINT = `${hub.url}/`;
    process.chdir(folderOf(files));
    return use(hub);
  });
}

const dimensionsOf = (location, options = {}) => withBert(location, options, (bert) => bert.dimensions);

test("it is the hub's model if there is no such folder", () =>
  withHub({ "owner/other/config.json": "{}" }, async () => expect(await dimensionsOf("owner/name")).toBe(16)));

test("a folder comes first, and the hub is not asked", () =>
  withHub(under("owner/name/", "all-poolings"), async (hub) => {
    expect(await hub.watch(() => dimensionsOf("owner/name"))).toMatchObject({ result: 6, requests: [] });
  }));

test.each([
  ["a folder without a model", "owner/name", { "owner/name/README.md": "" }],
  ["a path that starts with a dot", "./owner/name", {}],
  ["a path that ends with a slash", "owner/name/", {}],
  ["a longer path", "owner/name/more", {}],
  ["a path that leads up", "../name", {}],
])("%s is an error, and the hub is not asked", (_, location, files) =>
  withHub(files, async (hub) => {
    const { result, requests } = await hub.watch(() => failure("fetch-failed", () => loadBert(location)));
    expect([result, requests]).toEqual([expect.stringMatching(/config.json: no such file/), []]);
  }),
);

test.each([401, 404])("if the hub answers %d, the error names both readings", (code) =>
  withHub({}, async (hub) => {
    hub.absent = status(code, { "X-Error-Code": "RepoNotFound" });
    const message = await failure("fetch-failed", () => loadBert("models/typo"));
    expect(message).toMatch(/"models\/typo" is no folder in the current folder, and the hub did not/);
    expect(message).toContain(`${hub.url}/models/typo/resolve/main/config.json`);
  }),
);

test("it is cached under the hub's URL, and then opens offline", () =>
  withHub({}, async (hub) => {
    const cache = folderOf({});
    await dimensionsOf("owner/name", { cache });
    const again = await hub.watch(() => dimensionsOf(`${hub.url}/owner/name/resolve/main`, { cache }));
    expect(again).toMatchObject({ result: 16, sent: 0 });
    hub.disconnect();
    expect(await dimensionsOf("owner/name", { cache })).toBe(16);
  }));

test("an abort keeps its reason", () =>
  withHub({}, async (hub) => {
    const controller = new AbortController();
    hub.fault = () => () => controller.abort("enough");
    await expect(loadBert("owner/name", { signal: controller.signal })).rejects.toBe("enough");
  }));
