// Makes an export, on Arm's reference model, look like a loaded model, so that the suites' own judges can take it.
import { afterAll, beforeAll } from "@jest/globals";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { inspectModel } from "tensorlane";
import { exportTosa } from "tensorlane/tosa";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";
import { arrayTypes } from "../support/cases.js";

/** The profiles and extensions that docs/tosa.md names. */
export const TARGETS = {
  bytes: "profiles=pro_int extensions=doubleround",
  integers: "profiles=pro_int extensions=doubleround,int16",
  any: "profiles=pro_int,pro_fp extensions=doubleround,int16,bf16",
};

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

function encode({ dtype, shape, data }) {
  return { dtype, shape, data: Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("base64") };
}

function decode({ shape, data }, dtype) {
  const { buffer } = Uint8Array.from(Buffer.from(data, "base64"));
  const values = dtype === "int64" ? BigInt64Array.from(new Int32Array(buffer), BigInt) : new arrayTypes[dtype](buffer);
  return { dtype, shape, data: values };
}

function startArm({ python, env }) {
  const child = spawn(python, [beside("arm.py")], { env: { ...env, OMP_NUM_THREADS: "1" } });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const arm = {
    hasEnded: false,
    stop: () => child.kill(),
    async ask(request) {
      log = "";
      child.stdin.write(`${JSON.stringify(request)}\n`);
      const { value, done } = await replies.next();
      arm.hasEnded = done;
      const { outputs, error } = done ? { error: "it crashed" } : JSON.parse(value);
      if (error) throw new Error(`Arm's tools refuse the export: ${error}\n${log.replace(/^WARNING.*\n/gm, "")}`);
      return outputs;
    },
  };
  return arm;
}

/** Gives `load(source, target)` for the tests of a file. Each run exports the model at the shapes of its inputs. */
export function useArm() {
  let packages, folder, arm;
  beforeAll(async () => {
    packages = await pythonPackages("tosa", readRequirements(beside("requirements.txt")));
    folder = mkdtempSync(join(tmpdir(), "tensorlane-tosa-"));
  }, 600_000);
  afterAll(() => {
    arm?.stop();
    if (folder) rmSync(folder, { recursive: true });
  });

  return async (source, target = TARGETS.any) => {
    const info = await inspectModel(source);
    return {
      async run(inputs, { signature }) {
        const path = join(folder, "model.tosa");
        writeFileSync(path, await exportTosa(source, { signature, shapes: mapValues(inputs, ({ shape }) => shape) }));
        if (!arm || arm.hasEnded) arm = startArm(packages);
        const results = await arm.ask({ path, target, inputs: mapValues(inputs, encode) });
        const { outputs } = signature === undefined ? info : info.signatures[signature];
        return Object.fromEntries(
          outputs.map(({ name, dtype }, index) => {
            const expected = Object.hasOwn(inputs, name) ? `${name}_out` : name;
            if (results[index].name !== expected) throw new Error(`${expected} is named ${results[index].name}`);
            return [name, decode(results[index], dtype)];
          }),
        );
      },
      reset() {},
      dispose() {},
    };
  };
}
