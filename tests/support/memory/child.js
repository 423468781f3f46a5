// Runs a trial of trials.js in a new process, whose peak of memory is then the trial's own.
import { execFile } from "node:child_process";
import { promisify } from "node:util";

const TRIALS = new URL("trials.js", import.meta.url);

/** Gives `{ result, idle, peak }`, with the process's resident bytes before the trial and at their most. */
export async function inNewProcess(trial, ...args) {
  // On Linux, maxRSS starts at the parent's size, so the peak is read from /proc.
  const code = `
    import { readFileSync } from "node:fs";
    import * as trials from ${JSON.stringify(TRIALS)};
    const idle = process.memoryUsage.rss();
    const result = await trials.${trial}(...${JSON.stringify(args)});
    const status = process.platform === "linux" && readFileSync("/proc/self/status", "utf8");
    const kibibytes = status ? parseInt(status.split("VmHWM:")[1]) : process.resourceUsage().maxRSS;
    console.log(JSON.stringify({ result, idle, peak: 1024 * kibibytes }));`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", code]);
  return JSON.parse(stdout);
}
