// All that the command writes: results to stdout; warnings, errors and progress to stderr.
import { printable } from "../../errors.js";
import { exitCodeOf, systemMessage } from "./failure.js";
import { shown } from "./text.js";

const { stdout, stderr } = process;
const ERASE_LINE = "\r\x1b[K";
const REDRAW_MILLISECONDS = 100;

let drawn: { task: string; time: number } | undefined;

function eraseProgress(): void {
  if (drawn) stderr.write(ERASE_LINE);
  drawn = undefined;
}

/** Shows what is going on, on a terminal only, until anything else is written. */
export function progress(task: string, detail = ""): void {
  if (!stderr.isTTY || process.env.TERM === "dumb") return;
  const time = performance.now();
  if (drawn?.task === task && time - drawn.time < REDRAW_MILLISECONDS) return;
  drawn = { task, time };
  // A line that wraps cannot be erased.
  stderr.write(ERASE_LINE + shown(`${task}... ${detail}`).slice(0, (stderr.columns || 80) - 1));
}

export function print(text: string): void {
  eraseProgress();
  stdout.write(`${printable(text)}\n`);
}

export function complain(text: string): void {
  eraseProgress();
  stderr.write(`${printable(text)}\n`);
}

export function warn(text: string): void {
  complain(`warning: ${shown(text)}`);
}

/** A reader that closes the pipe early, such as `head`, is not a failure. A full disk is. */
export function guardStreams(): void {
  stderr.on("error", () => undefined);
  stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    complain(`error [write-failed]: Cannot write the output: ${systemMessage(error)}`);
    process.exitCode = exitCodeOf("write-failed");
  });
}
