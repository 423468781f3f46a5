import { expect, test } from "@jest/globals";
import { readFile } from "node:fs/promises";
import { readCases } from "../support/cases.js";
import { damage, findNumbers, outcomeOf } from "../support/damage.js";

const COPIES = Number(process.env.TENSORLANE_DAMAGED ?? 2000);

test(
  `${COPIES} damaged operators each give a result or a refusal`,
  async () => {
    const cases = await readCases(await readFile(new URL("../fixtures/operators.json.gz", import.meta.url)));
    const outcomes = new Set();
    for (let seed = 0; seed < COPIES; seed++) {
      const file = Buffer.from(cases[seed % cases.length].model, "base64");
      outcomes.add(await outcomeOf(damage(file, findNumbers(file), seed), seed));
    }
    expect([...outcomes].sort()).toEqual(["refusal", "result"]);
  },
  COPIES * 300,
);
