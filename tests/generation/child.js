// Runs a trial of trials.js in a new process. Under Jest, `install()` cannot work as it does for users.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { modelFolder } from "./folders.js";

const TRIALS = new URL("trials.js", import.meta.url);

/** The first run of a test may have to install the exporters, and to export its model. */
export const PATIENCE_MS = 1_200_000;

export async function runTrial(trial, { name, dtype = "fp32", threads = 2 }, ...args) {
  const source = { folder: await modelFolder(name, dtype), dtype, threads };
  const code = `
    import { ${trial} } from ${JSON.stringify(TRIALS)};
    console.log(JSON.stringify(await ${trial}(...${JSON.stringify([source, ...args])})));`;
  const options = { timeout: PATIENCE_MS / 2 };
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", code], options);
  return JSON.parse(stdout.trimEnd().split("\n").at(-1));
}
