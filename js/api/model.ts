import { TensorlaneError } from "../errors.js";
import { findSignature, publicFace } from "../execution/description.js";
import type { KeptOutputs, Runner } from "../execution/runner.js";
import { checkInputs, copyInput } from "../tensor/inputs.js";
import { KeptTensor } from "../tensor/kept.js";
import { dequantized } from "../tensor/quantization.js";
import type {
  Inputs,
  LoadOptions,
  Metadata,
  Model,
  Placement,
  RunOptions,
  Signature,
  Tensor,
  TensorInfo,
} from "../types.js";
import { HAS_STATE, PROFILE, RUN_KEEPING, STATISTICS, WORKER } from "../util/internals-key.js";
import { Queue } from "../util/queue.js";
import { ASYNC_DISPOSE, at } from "../util/values.js";
import type { KernelCall, Statistics } from "../wasm/types.js";
import type { ScriptHost } from "./internals.js";
import { checkOptions, RUN_RULES } from "./options.js";

/** This frees the models that a program drops without disposing of them. There is no caller to report a failure to. */
const dropped = new FinalizationRegistry<Runner>((runner) => {
  Promise.resolve(runner)
    .then((each) => each.dispose())
    .catch(() => undefined);
});

export interface Settings extends Pick<LoadOptions, "concurrency" | "maxQueue"> {
  /** A callback that is told where each run took place. */
  observe?: ((placement: Placement) => void) | undefined;
}

/** The public face of a runner: it checks each call, and keeps the calls in order. */
export class LoadedModel implements Model {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
  readonly signatures: Readonly<Record<string, Signature>>;
  readonly metadata: Metadata | undefined;
  readonly #runner: Runner;
  readonly #settings: Settings;
  readonly #queue: Queue;
  #disposal: Promise<void> | undefined;

  constructor(runner: Runner, settings: Settings) {
    const { description } = runner;
    this.#runner = runner;
    const { concurrency, maxQueue, observe } = settings;
    // The caller's object may also hold the model's external data.
    this.#settings = { concurrency, maxQueue, observe };
    this.#queue = new Queue(description.hasState ? 1 : (concurrency ?? 1), maxQueue ?? 1024);
    ({ inputs: this.inputs, outputs: this.outputs, signatures: this.signatures } = publicFace(description));
    this.metadata = description.metadata;
    dropped.register(this, runner, this);
  }

  get placement(): Placement {
    return this.#runner.placement;
  }

  async run<Outputs>(inputs: Inputs, options: RunOptions = {}): Promise<Outputs> {
    const signature = this.#accept("run", options);
    const checked = checkInputs(at(this.#runner.description.signatures, signature).inputs, inputs);
    this.#queue.requireSpace();
    // A runner copies the inputs as it starts, so only a run that must wait needs a copy here.
    const held = this.#queue.hasRoom ? checked : checked.map(copyInput);
    const { signal, dequantize } = options;
    const tensors = await this.#queue.add(() => this.#runner.run(signature, held, signal), signal);
    this.#settings.observe?.(this.placement);
    return this.#named(signature, tensors, dequantize) as Outputs;
  }

  runSync<Outputs>(inputs: Inputs, options: RunOptions = {}): Outputs {
    const signature = this.#accept("runSync", options);
    if (!this.#runner.isSynchronous) {
      throw new TensorlaneError(
        "invalid-option",
        `runSync needs a model that was loaded with the backend "wasm" or "reference", and no worker. Otherwise use run`,
      );
    }
    const checked = checkInputs(at(this.#runner.description.signatures, signature).inputs, inputs);
    this.#queue.flush();
    return this.#named(signature, this.#runner.run(signature, checked) as Tensor[], options.dequantize) as Outputs;
  }

  async fork(): Promise<Model> {
    this.#requireOpen("fork");
    return new LoadedModel(await this.#runner.fork(), this.#settings);
  }

  async reset(): Promise<void> {
    this.#requireOpen("reset");
    await this.#queue.addAlone(() => this.#runner.reset());
  }

  /** This is for `tensorlane/audio`, and is not part of the API. */
  get [HAS_STATE](): boolean {
    return this.#runner.description.hasState;
  }

  /** This is for `tensorlane/onnxruntime`. An input may be a kept output, which lasts until the run is done. */
  async [RUN_KEEPING](inputs: readonly unknown[], signal?: AbortSignal): Promise<KeptOutputs> {
    const runner = this.#runner;
    const checked = checkInputs(at(runner.description.signatures, this.#accept("run", { signal })).inputs, inputs);
    const held = this.#queue.hasRoom
      ? checked
      : checked.map((input) => (input instanceof KeptTensor ? input : copyInput(input)));
    const kept = held.filter((input) => input instanceof KeptTensor);
    for (const { store } of kept) store.retain();
    try {
      return await this.#queue.add(() => runner.runKeeping?.(held, signal) ?? runner.run(0, held, signal), signal);
    } finally {
      for (const { store } of kept) store.release();
    }
  }

  /** This is for the tasks on images. A model without a worker has none. */
  get [WORKER](): ScriptHost | undefined {
    const { scripts } = this.#runner;
    return (
      scripts && {
        load: scripts.load,
        call: async (url, others, request, transfer, options) => {
          const signature = this.#accept("run", options);
          const runners = others.filter((other) => other instanceof LoadedModel).map((other) => other.#runner);
          const call = () => scripts.call({ url, signature, request }, runners, transfer, options.signal);
          this.#queue.requireSpace();
          const value = await this.#queue.add(call, options.signal);
          this.#settings.observe?.(this.placement);
          return value;
        },
      }
    );
  }

  /** This is for the project's own tests, and is not part of the API. */
  [STATISTICS](): Statistics | Promise<Statistics> {
    return this.#runner.statistics();
  }

  /** This is for the project's own benchmarks, and is not part of the API. */
  [PROFILE](goesOn: boolean): KernelCall[] | undefined {
    return this.#runner.profile?.(goesOn);
  }

  dispose(): Promise<void> {
    dropped.unregister(this);
    return (this.#disposal ??= this.#queue.addAlone(() => this.#runner.dispose()));
  }

  [ASYNC_DISPOSE](): Promise<void> {
    return this.dispose();
  }

  #requireOpen(caller: string): void {
    if (this.#disposal) throw new TensorlaneError("disposed", `${caller}: the model has been disposed of`);
  }

  /** Returns the index of the signature to run. */
  #accept(caller: string, options: RunOptions): number {
    this.#requireOpen(caller);
    checkOptions(caller, options, RUN_RULES);
    const { signature, signal } = options;
    signal?.throwIfAborted();
    return findSignature(caller, this.#runner.description, signature);
  }

  #named(signature: number, tensors: readonly Tensor[], asReals = false): Record<string, Tensor> {
    const { outputs } = at(this.#runner.description.signatures, signature);
    return Object.fromEntries(
      outputs.map((info, index): [string, Tensor] => {
        const tensor = at(tensors, index);
        return [info.name, asReals ? dequantized(tensor, info) : tensor];
      }),
    );
  }
}
