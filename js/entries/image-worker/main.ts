// The script that a model's worker imports for the tasks on images. It has their jobs, and nothing of the main bundle.
import type { Script } from "../../execution/worker/protocol.js";
import { dequantized } from "../../tensor/quantization.js";
import { SCRIPT } from "../../util/internals-key.js";
import { at } from "../../util/values.js";
import { LANDMARKS_JOB } from "../landmarks/job.js";
import { CLASSIFY_JOB } from "../vision/classify.js";
import { DETECT_JOB } from "../vision/detection/detect.js";
import { close, doJob, type Hosted, type Job, type Reply, type Request } from "../vision/jobs/job.js";
import { SEGMENT_JOB } from "../vision/segmentation/segment.js";

const JOBS: readonly Job<never, unknown>[] = [CLASSIFY_JOB, DETECT_JOB, LANDMARKS_JOB, SEGMENT_JOB];

function buffersIn(value: unknown): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(buffersIn) : [];
}

const script: Script = async (request, models, signal) => {
  const { job: name, capture, args } = request as Request;
  const hosted = models.map((model): Hosted => ({
    ...model,
    run: async (input) =>
      (await model.run([input])).map((tensor, index) => dequantized(tensor, at(model.outputs, index))),
  }));
  try {
    signal?.throwIfAborted();
    const job = JOBS.find((each) => each.name === name) as Job<unknown, unknown>;
    const reply: Reply = {
      result: await doJob(job, capture, args, hosted),
      copy: "raw" in capture ? capture.copy : undefined,
    };
    return { value: reply, transfer: [...new Set(buffersIn(reply.result)), ...(reply.copy ? [reply.copy] : [])] };
  } finally {
    close(capture);
  }
};

Object.assign(globalThis, { [SCRIPT]: script });
