import { expect, test } from "@jest/globals";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { folderOf } from "../support/torch-fixtures.js";
import { runTorch } from "../support/torch.js";

test("the MLP that Python trains gives PyTorch's logits, and reads the digits", async () => {
  const folder = folderOf({});
  await runTorch("examples/digits/train.py", folder);
  const script = fileURLToPath(new URL("../../examples/digits/run.js", import.meta.url));
  const output = execFileSync(process.execPath, [script, folder], { encoding: "utf8" });
  const [, correct, count, worst] = /reads (\d+) of (\d+).*within (\S+)/s.exec(output).map(Number);
  expect(count).toBe(450);
  expect(correct / count).toBeGreaterThan(0.95);
  expect(worst).toBeLessThan(1e-4);
}, 1_200_000);
