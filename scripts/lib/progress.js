// Runs long, talkative programs, such as installers and compilers, with one line of output and a count of their progress.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./paths.js";
import { announce } from "./shell.js";

/** Ninja prints such a line for each step that it finishes. */
const NINJA_STEP = /^\[(\d+)\/(\d+)\] .*\n/gm;

const MOST_LINES_SHOWN = 200;

/**
 * Shows the progress of a program until the returned function is called. A terminal has one line rewritten, and a log
 * gets a line now and then.
 * @param {string} name
 * @param {() => string} readOutput
 */
function showProgress(name, readOutput) {
  const { isTTY } = process.stderr;
  const start = Date.now();
  function show() {
    const step = [...readOutput().matchAll(NINJA_STEP)].at(-1);
    const count = step ? `${step[1]} of ${step[2]} steps, ` : "";
    const line = `    ${name}: ${count}${Math.round((Date.now() - start) / 1000)} s`;
    process.stderr.write(isTTY ? `\x1b[K${line}\r` : `${line}\n`);
  }
  const timer = setInterval(show, isTTY ? 1000 : 45_000);
  return () => {
    clearInterval(timer);
    if (isTTY) process.stderr.write("\x1b[K");
  };
}

/**
 * Runs a program with its output in build/logs. If it fails, the error's message holds that output.
 * @param {{ log: string, title?: string, env?: NodeJS.ProcessEnv }} options where `log` names the file
 * @param {string} program
 * @param {string[]} args
 */
export async function runLogged({ log, title, env }, program, args) {
  if (title) announce(title);
  const path = join(root, "build/logs", `${log}.log`);
  mkdirSync(dirname(path), { recursive: true });
  const file = createWriteStream(path);
  const child = spawn(program, args, { cwd: root, env, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
      file.write(text);
    });
  }
  const stopShowing = showProgress(log, () => output);
  const [status, signal] = await once(child, "close").finally(() => {
    stopShowing();
    file.end();
  });
  if (status === 0) return;
  const lines = output.replace(NINJA_STEP, "").trimEnd().split("\n");
  const outcome = `${program} failed with ${signal ?? `exit code ${status}`}. Its whole output is in ${path}.`;
  throw new Error([outcome, ...lines.slice(-MOST_LINES_SHOWN)].join("\n"));
}
