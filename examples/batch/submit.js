// Hands images to the workers, and prints a line of JSON for each: node submit.js photos/ > results.jsonl
import { randomUUID } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Queue } from "bullmq";
import { positiveInteger, QUEUE_OPTIONS } from "./options.js";
import { connect } from "./redis.js";

const USAGE = "node submit.js <image or folder>... [--redis URL] [--queue NAME] [--window N]";
const RETRIES = { attempts: 3, backoff: { type: "exponential", delay: 1000 } };
const POLL_MILLISECONDS = 100;

/** @typedef {{ classes: import("tensorlane/vision").Classification[] } | { error: string }} Result */

/**
 * @param {string} path
 * @returns {Promise<string[]>} the file itself, or the images at any depth of a folder
 */
async function listImages(path) {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = await readdir(path, { recursive: true });
  return names
    .filter((name) => /\.(jpe?g|png|webp|gif|bmp)$/i.test(name))
    .sort()
    .map((name) => join(path, name));
}

/**
 * The job holds the image itself, so that the machines need no shared disk. It is polled, since an event can be
 * missed while the connection is down.
 * @param {Queue} queue
 * @param {string} file
 * @returns {Promise<Result>}
 */
async function classifyFile(queue, file) {
  const image = await readFile(file, "base64");
  // The id is random because a counter would start again if Redis lost its data, and give one image another's result.
  const jobId = randomUUID();
  for (;;) {
    const state = await queue.getJobState(jobId);
    if (state === "unknown") await queue.add(file, { image }, { ...RETRIES, jobId });
    const job = (state === "completed" || state === "failed") && (await queue.getJob(jobId));
    if (job) {
      await queue.remove(jobId);
      return state === "completed" ? { classes: job.returnvalue } : { error: job.failedReason };
    }
    await sleep(POLL_MILLISECONDS);
  }
}

/**
 * @param {Queue} queue
 * @param {string[]} files
 * @param {number} window how many jobs may be in Redis at once
 * @returns {Promise<number>} how many failed
 */
async function classifyFiles(queue, files, window) {
  const remaining = files.values();
  let failures = 0;
  async function takeTurns() {
    for (const file of remaining) {
      const result = await classifyFile(queue, file).catch((error) => ({ error: error.message }));
      if ("error" in result) failures++;
      console.log(JSON.stringify({ file, ...result }));
    }
  }
  await Promise.all(Array.from({ length: Math.min(window, files.length) }, takeTurns));
  return failures;
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { ...QUEUE_OPTIONS, window: { type: "string", default: "64" } },
  });
  if (positionals.length === 0) throw new Error(`usage: ${USAGE}`);
  const window = positiveInteger("window", values.window);
  const files = (await Promise.all(positionals.map(listImages))).flat();
  if (files.length === 0) throw new Error(`There is no JPEG, PNG, WebP, GIF or BMP in ${positionals.join(", ")}`);

  const connection = await connect(values.redis);
  try {
    const queue = new Queue(values.queue, { connection });
    queue.on("error", (error) => console.error(`warning: ${error.message}`));
    console.error(`Submitting ${files.length} image(s) to the workers of "${values.queue}"`);
    const failures = await classifyFiles(queue, files, window);
    await queue.close();
    if (failures > 0) throw new Error(`${failures} of ${files.length} image(s) failed`);
  } finally {
    connection.disconnect();
  }
}

try {
  await main();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
