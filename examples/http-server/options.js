// Reads the command line.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";

const USAGE =
  "node server.js <model.tflite> [--host H] [--port N] [--workers N] [--queue N] [--max-body BYTES] " +
  "[--grace SECONDS] [--range=LOW,HIGH]";

/** @typedef {ReturnType<typeof readOptions>} Options */

/** @param {string | undefined} text */
function readRange(text) {
  const range = text?.split(",").map((part) => (part.trim() ? Number(part) : NaN));
  if (!range || (range.length === 2 && range.every(Number.isFinite))) return range;
  throw new Error(`--range must be two numbers, as in --range=-1,1, not "${text}"`);
}

export function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      host: { type: "string", default: "127.0.0.1" },
      port: { type: "string", default: "8080" },
      workers: { type: "string", default: String(availableParallelism()) },
      queue: { type: "string", default: "32" },
      "max-body": { type: "string", default: String(8 * 2 ** 20) },
      grace: { type: "string", default: "25" },
      range: { type: "string" },
    },
  });
  // Node takes an empty host for every interface.
  if (positionals.length !== 1 || !values.host) throw new Error(`usage: ${USAGE}`);

  /** @type {(name: keyof typeof values, least: number) => number} */
  const wholeNumber = (name, least) => {
    const text = values[name];
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new Error(`--${name} must be a whole number from ${least} up, not "${text}"`);
  };
  return {
    model: positionals[0],
    range: readRange(values.range),
    host: values.host,
    port: wholeNumber("port", 0),
    workers: wholeNumber("workers", 1),
    queue: wholeNumber("queue", 0),
    maxBody: wholeNumber("max-body", 1),
    grace: wholeNumber("grace", 0),
  };
}
