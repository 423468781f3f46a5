// Has a job done where its models are.
import { capturer } from "#pixels";
import type { ScriptHost } from "../../../api/internals.js";
import type { Model, RunOptions, Signature, Tensor } from "../../../types.js";
import { abortable } from "../../../util/abort.js";
import { WORKER } from "../../../util/internals-key.js";
import { badInput } from "../../shared/errors.js";
import { internals } from "../../shared/internals.js";
import { CROSS_ORIGIN, UNNAMED } from "../errors.js";
import type { Capture } from "../pixels/types.js";
import { recycle } from "../sampling/buffers.js";
import { adoptKernels } from "../sampling/kernels.js";
import { captureImage } from "../source.js";
import { close, doJob, type Hosted, type Job, type Reply, type Request } from "./job.js";

export type JobOptions = Pick<RunOptions, "signature" | "signal">;

const hostOf = (model: Model | undefined) =>
  (model as Partial<Record<typeof WORKER, ScriptHost>> | undefined)?.[WORKER];

/** By model, the URL of the script once its worker has it, or nothing if it cannot. */
const scripts = new WeakMap<Model, Promise<string | undefined>>();

/**
 * A site that has copied or cached the package's files one by one may lack the script. Images are then prepared on the
 * calling thread, with the same results.
 */
async function loadScript(host: ScriptHost): Promise<string | undefined> {
  try {
    const { href } = internals().locateNamed(...capturer.script);
    await host.load(href);
    return href;
  } catch {
    return undefined;
  }
}

function scriptFor(model: Model, host: ScriptHost): Promise<string | undefined> {
  const script = scripts.get(model) ?? loadScript(host);
  scripts.set(model, script);
  return script;
}

function hosted(model: Model, { signature, signal }: JobOptions): Hosted {
  const { inputs, outputs } = signature === undefined ? model : (model.signatures[signature] as Signature);
  return {
    inputs,
    outputs,
    metadata: model.metadata,
    async run(input) {
      const named = await model.run(input, { signature, signal, dequantize: true });
      return outputs.map(({ name }) => named[name] as Tensor);
    },
  };
}

function transferOf(capture: Capture): Transferable {
  if ("raw" in capture) return capture.copy as ArrayBuffer;
  return "file" in capture ? capture.file.bytes.buffer : capture.drawable;
}

/** Lets go of a capture, whether or not it has been used or handed over. */
export function release(capture: Capture): void {
  close(capture);
  if ("raw" in capture && capture.copy) recycle(capture.copy);
}

/** Takes over a capture whose raw pixels have been copied, unless the models have no worker and the job reads them once. */
export async function performOn<Args, Result>(
  job: Job<Args, Result>,
  models: readonly Model[],
  capture: Capture,
  args: Args,
  options: JobOptions,
): Promise<Result> {
  try {
    const [model, ...others] = models;
    const host = hostOf(model);
    const url = model && host && (await scriptFor(model, host));
    if (!url) {
      adoptKernels(() => internals().givenModule("pixels"));
      return await doJob(
        job,
        capture,
        args,
        models.map((each) => hosted(each, options)),
      );
    }
    const request: Request = { job: job.name, capture, args };
    const { result, copy } = (await host.call(url, others, request, [transferOf(capture)], options)) as Reply;
    if (copy) recycle(copy);
    return result as Result;
  } catch (error) {
    // A bitmap that the page may not read cannot be posted either.
    const isForeign = "drawable" in capture && (Object(error) as Partial<Error>).name === "DataCloneError";
    throw isForeign ? badInput(`${UNNAMED} ${CROSS_ORIGIN}`) : error;
  } finally {
    release(capture);
  }
}

/** Captures the image before it returns. The job must be done with raw pixels before it first waits. */
export async function perform<Args, Result>(
  job: Job<Args, Result>,
  models: readonly Model[],
  image: unknown,
  args: Args,
  options: JobOptions,
): Promise<Result> {
  const { signal } = options;
  signal?.throwIfAborted();
  const capturing = captureImage(image, hostOf(models[0]) !== undefined);
  const capture = "then" in capturing ? await abortable(capturing, signal, release) : capturing;
  return abortable(performOn(job, models, capture, args, options), signal);
}
