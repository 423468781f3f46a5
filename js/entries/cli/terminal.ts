// All that the command writes: results to stdout; warnings, errors and progress to stderr.
import { printable } from "../../errors.js";
import { publicPart } from "../../util/redact.js";
import { exitCodeOf, explain, type FailureCode, systemMessage } from "./failure.js";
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

function complain(text: string): void {
  eraseProgress();
  stderr.write(`${printable(text)}\n`);
}

const warnings = new Set<string>();

/** A warning about the model would otherwise be repeated for each file and each window. */
export function warn(text: string): void {
  if (!warnings.has(text)) complain(`warning: ${shown(text)}`);
  warnings.add(text);
}

/** A message may quote any argument, and a URL that was passed in the wrong place may still hold a token. */
export function withoutSecrets(message: string): string {
  const urls = process.argv.slice(2).flatMap((arg) => /\w+:\/\/.*/s.exec(arg) ?? []);
  return urls.reduce((rest, url) => rest.replaceAll(url, () => publicPart(url)), message);
}

/** Writes an error, after the name of the file that it is about unless it has that already, and gives its JSON. */
export function report(thrown: unknown, fileName = ""): { code: FailureCode; message: string } {
  const { code, message } = explain(thrown);
  const error = { code, message: withoutSecrets(message.includes(fileName) ? message : `${fileName}: ${message}`) };
  complain(`error [${code}]: ${error.message}`);
  return error;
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
