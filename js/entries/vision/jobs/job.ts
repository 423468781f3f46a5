// A job is the part of a task that reads pixels and runs models. It is done where the models are: on the calling thread, or
// in their worker.
import { opener } from "#pixels";
import type { Input, Metadata, Signature, Tensor } from "../../../types.js";
import { fromColorSpace } from "../colour/srgb.js";
import { wrapped } from "../errors.js";
import type { Capture, CapturedFile, Shrinkage } from "../pixels/types.js";
import { recycle, takeBytes } from "../sampling/buffers.js";
import { type Picture, pictureOf } from "../sampling/picture.js";

/** One signature of a model, where the job is done. */
export interface Hosted extends Signature {
  readonly metadata: Metadata | undefined;
  /**
   * Runs it on its only input, which must fit it and is copied before this returns. The outputs are dequantized, and in
   * their order.
   */
  run(input: Extract<Input, { shape: unknown }>): Promise<Tensor[]>;
}

export interface Work<Result> {
  /** Without it, a file is decoded at its full size. */
  shrinkage?: Shrinkage;
  read(picture: Picture): Result | Promise<Result>;
}

/** Its arguments and its result are plain data. Each array in the result has a buffer of its own, which is handed over. */
export interface Job<Args, Result> {
  /** js/entries/image-worker finds the job by this. */
  name: string;
  /** It is called before the image is decoded, so it refuses a wrong model or option quickly. */
  plan(args: Args, models: readonly Hosted[]): Work<Result>;
}

/** The request that a job's script gets in the worker, and its answer. */
export interface Request {
  job: string;
  capture: Capture;
  args: unknown;
}
export interface Reply {
  result: unknown;
  /** The copy of raw pixels, which the next frame can use again. */
  copy: ArrayBuffer | undefined;
}

async function decode(file: CapturedFile, shrinkage: Shrinkage): Promise<Picture> {
  try {
    return await opener.decode(file, shrinkage);
  } catch (cause) {
    throw wrapped("invalid-input", `${file.name} cannot be decoded${file.format ? ` as ${file.format}` : ""}`, cause);
  }
}

/** Closes a frame or a bitmap. A camera stops if too many of its frames are open. */
export function close(capture: Capture): void {
  if ("drawable" in capture) capture.drawable.close();
}

/** With raw pixels, the job starts before this returns. */
export async function doJob<Args, Result>(
  job: Job<Args, Result>,
  capture: Capture,
  args: Args,
  models: readonly Hosted[],
): Promise<Result> {
  const work = job.plan(args, models);
  if ("raw" in capture) return work.read(pictureOf(fromColorSpace(capture.raw)));
  if ("file" in capture) {
    const picture = await decode(capture.file, work.shrinkage ?? (() => 1));
    const result = await work.read(picture);
    // Left to the garbage collector, the pixels of several photos would pile up.
    recycle(picture.data.buffer as ArrayBuffer);
    return result;
  }
  let borrowed: Uint8Array<ArrayBuffer> | undefined;
  try {
    const picture = await opener.read?.(capture.drawable, (length) => (borrowed = takeBytes(length)));
    close(capture);
    return await work.read(picture as Picture);
  } finally {
    if (borrowed) recycle(borrowed.buffer);
  }
}
