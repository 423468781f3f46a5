// Classifies the queue's images until it is told to stop: node worker.js model.tflite
import { parseArgs } from "node:util";
import { UnrecoverableError, Worker } from "bullmq";
import { loadModel } from "tensorlane";
import { classify } from "tensorlane/vision";
import { positiveInteger, QUEUE_OPTIONS, readRange } from "./options.js";
import { connect } from "./redis.js";

const USAGE = "node worker.js <model.tflite> [--redis URL] [--queue NAME] [--lock SECONDS] [--range=LOW,HIGH]";
const BLACK_PIXEL = { data: Uint8Array.of(0, 0, 0, 255), width: 1, height: 1 };

/** submit.js removes its own jobs. This limit is for the jobs of a submit.js that was killed. */
const ONE_DAY = { age: 24 * 60 * 60 };

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once, as usual. */
function stopSignal() {
  return new Promise((resolve) => {
    const stop = () => resolve(process.off("SIGINT", stop).off("SIGTERM", stop));
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

/**
 * @param {import("tensorlane").Model} model
 * @param {import("bullmq").Job<{ image: string }>} job
 * @param {import("tensorlane/vision").ClassifyOptions} options
 */
async function classifyJob(model, job, options) {
  try {
    return await classify(model, Buffer.from(job.data.image, "base64"), options);
  } catch (error) {
    // Another attempt would not make the image any better.
    if (["invalid-input", "limit-exceeded"].includes(error.code)) throw new UnrecoverableError(error.message);
    throw error;
  }
}

/**
 * @param {import("bullmq").Processor} processor
 * @param {{ redis: string, queue: string, lockDuration: number }} options
 */
async function work(processor, { redis, queue, lockDuration }) {
  const connection = await connect(redis);
  try {
    const worker = new Worker(queue, processor, {
      connection,
      lockDuration,
      stalledInterval: lockDuration,
      // The default, 1, would fail a job whose worker is killed twice. Without a limit, one job could crash them all.
      maxStalledCount: 5,
      removeOnComplete: ONE_DAY,
      removeOnFail: ONE_DAY,
    });
    worker.on("active", (job) => console.log(`Started ${JSON.stringify(job.name)}`));
    worker.on("completed", (job) => console.log(`Finished ${JSON.stringify(job.name)}`));
    worker.on("failed", (job, error) => console.log(`Failed ${JSON.stringify(job?.name)}: ${error.message}`));
    worker.on("error", (error) => console.error(`warning: ${error.message}`));
    const stopping = stopSignal();
    console.log(`Waiting for jobs in "${queue}"`);

    await stopping;
    console.log("Stopping");
    // Without Redis, a job could not be finished. Its lock expires, and another worker takes it.
    await worker.close(connection.status !== "ready");
  } finally {
    connection.disconnect();
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { ...QUEUE_OPTIONS, lock: { type: "string", default: "30" }, range: { type: "string" } },
  });
  if (positionals.length !== 1) throw new Error(`usage: ${USAGE}`);
  const lockDuration = 1000 * positiveInteger("lock", values.lock);
  const options = { range: readRange(values.range) };

  // The model runs in a thread of its own, which leaves this one free to renew the job's lock.
  const model = await loadModel(positionals[0], { worker: true, threads: 1 });
  try {
    // A worker with an unsuitable model must fail here, before it fails every job in the queue.
    await classify(model, BLACK_PIXEL, options);
    await work((job) => classifyJob(model, job, options), { ...values, lockDuration });
  } finally {
    await model.dispose();
  }
}

try {
  await main();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
