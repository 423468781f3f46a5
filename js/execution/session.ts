import type { CheckedInput } from "../tensor/inputs.js";
import type { LoadOptions, Placement, Tensor } from "../types.js";
import { pacer } from "../util/pacer.js";
import { at } from "../util/values.js";
import { CoreModel } from "../wasm/core-model.js";
import type { Instance } from "../wasm/instance.js";
import type { Statistics } from "../wasm/types.js";
import { describe, type Description } from "./description.js";
import { Engine } from "./engine.js";
import type { Runner } from "./runner.js";

/** Takes a run through its stages in wasm, and lets other tasks in while its loops go on. */
async function runPaced(model: CoreModel, signal?: AbortSignal): Promise<void> {
  const pace = pacer(signal);
  for (; model.call("nextStage"); await model.advance(pace)) model.call("runStage");
}

/** A loaded model with its state, on this thread. */
export class Session implements Runner {
  readonly description: Description;
  /** Of the last run's arithmetic. */
  webnnShare = 0;
  readonly engine: Engine;
  readonly model: CoreModel;
  readonly #expected: Placement;
  #lastPlacement: Placement | undefined;
  /** Each run that is in flight needs a model of its own in the core. These have none. */
  readonly #idle: CoreModel[];

  private constructor(engine: Engine, model: CoreModel, description: Description, placement: Placement) {
    this.engine = engine;
    this.model = model;
    this.#idle = [model];
    this.description = description;
    this.#expected = placement;
  }

  static async open(instance: Instance, bytes: Uint8Array, options: LoadOptions): Promise<Session> {
    const model = new CoreModel(instance);
    const engine = new Engine(options);
    try {
      model.writeFile(bytes);
      const description = await describe(model, model.open({ isExact: options.backend === "reference" }));
      return new Session(engine, model, description, await engine.prepare(model));
    } catch (error) {
      engine.release();
      model.destroy();
      throw error;
    }
  }

  get placement(): Placement {
    return this.#lastPlacement ?? this.engine.forecast(this.#expected);
  }

  get isSynchronous(): boolean {
    return this.engine.isSynchronous;
  }

  run(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Tensor[] | Promise<Tensor[]> {
    if (this.engine.hasWebnn || (this.description.hasCalls && !this.isSynchronous))
      return this.#runInStages(signature, inputs, signal);
    try {
      this.model.begin(signature, inputs);
      return this.model.finish(at(this.description.signatures, signature).outputs);
    } finally {
      this.model.end();
    }
  }

  /** Runs the first signature in wasm, into arrays of its outputs' sizes. */
  runInto(inputs: readonly CheckedInput[], outputs: readonly Uint8Array[]): void {
    const { model } = this;
    try {
      model.begin(0, inputs);
      model.tensorsIn(model.call("finish")).forEach(({ bytes }, index) => {
        at(outputs, index).set(bytes);
      });
    } finally {
      model.end();
    }
  }

  isSound(): boolean {
    return !this.engine.isLost && !this.model.instance.hasTrapped;
  }

  undo(): void {
    this.model.call("undo");
  }

  reset(): void {
    this.model.call("reset");
  }

  fork(): Session {
    const model = this.model.fork();
    return new Session(this.engine.retain(), model, this.description, this.#lastPlacement ?? this.#expected);
  }

  statistics(): Statistics {
    return { ...(JSON.parse(this.model.call("statistics")) as Statistics), webnnShare: this.webnnShare };
  }

  dispose(): void {
    // Destroying the context is no loss to report.
    this.#lastPlacement = this.placement;
    this.engine.release();
    for (const model of this.#idle) model.destroy();
  }

  async #runInStages(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Promise<Tensor[]> {
    const model = this.#idle.pop() ?? this.model.fork();
    try {
      model.begin(signature, inputs);
      const found = this.engine.hasWebnn ? await this.engine.runStages(model, signal) : undefined;
      if (!found) await runPaced(model, signal);
      signal?.throwIfAborted();
      const outputs = model.finish(at(this.description.signatures, signature).outputs);
      if (found) ({ placement: this.#lastPlacement, webnnShare: this.webnnShare } = found);
      return outputs;
    } finally {
      this.#idle.push(model);
      model.end();
    }
  }
}
