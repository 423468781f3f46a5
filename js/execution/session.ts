import type { CheckedInput } from "../tensor/inputs.js";
import type { LoadOptions, Placement, Tensor } from "../types.js";
import { type Coroutine, drive, settled } from "../util/coroutine.js";
import { pacer } from "../util/pacer.js";
import { at } from "../util/values.js";
import type { CoreModel } from "../wasm/core-model.js";
import { Keeper } from "../wasm/keeper.js";
import { DONE, type KernelCall, type Statistics, YIELD } from "../wasm/types.js";
import { describe, type Description } from "./description.js";
import { Engine, type RunPlacement } from "./engine.js";
import type { KeptOutputs, Runner } from "./runner.js";
import type { StagePlacement } from "./scheduling/scheduler.js";

/** A loaded model with its state, on this thread. */
export class Session implements Runner {
  readonly description: Description;
  readonly engine: Engine;
  readonly model: CoreModel;
  /** Where the last run took place, or before the first, where one is expected to. */
  #lastRun: RunPlacement;
  /** The placement stops changing once the model is disposed of. */
  #finalPlacement: Placement | undefined;
  /** Each run that is in flight needs a model of its own in the core. These have no run. */
  readonly #idle: CoreModel[];
  #keeper: Keeper | undefined;
  /** The core frees a file only while the model has a single state. */
  #mayFreeFile = false;

  private constructor(engine: Engine, model: CoreModel, description: Description, lastRun: RunPlacement) {
    this.engine = engine;
    this.model = model;
    this.#idle = [model];
    this.description = description;
    this.#lastRun = lastRun;
  }

  /**
   * Takes over a model that has its file, and destroys it on failure. With `keepsFile`, the model can be lowered again even if
   * its runs would never need that.
   */
  static async open(model: CoreModel, options: LoadOptions, { keepsFile = false } = {}): Promise<Session> {
    const engine = new Engine(options);
    try {
      const description = await describe(model, model.open(options.shapes, options.backend === "reference"));
      const expected = await engine.prepare(model);
      const session = new Session(engine, model, description, expected);
      session.#mayFreeFile = !keepsFile;
      if (expected.stages.length === 0) session.#freeFile();
      return session;
    } catch (error) {
      engine.release();
      model.destroy();
      throw error;
    }
  }

  get placement(): Placement {
    return this.#finalPlacement ?? this.engine.placementOf(this.#lastRun);
  }

  /** The share of the last run's multiply-adds that a device did. */
  get deviceShare(): number {
    return this.#lastRun.deviceShare;
  }

  get isSynchronous(): boolean {
    return this.engine.isSynchronous;
  }

  run(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Tensor[] | Promise<Tensor[]> {
    const { outputs } = at(this.description.signatures, signature);
    const finish = (model: CoreModel) => model.readOutputs(model.call("finish"), outputs);
    return drive(this.#steps(signature, inputs, [], finish, signal));
  }

  runKeeping(inputs: readonly CheckedInput[], signal?: AbortSignal): KeptOutputs | Promise<KeptOutputs> {
    const keeper = (this.#keeper ??= new Keeper(this.model));
    const finish = (model: CoreModel) => keeper.finish(model, inputs, at(this.description.signatures, 0).outputs);
    return drive(this.#steps(0, inputs, keeper.begin(inputs), finish, signal));
  }

  /** Runs the first signature in wasm, into arrays of its outputs' sizes. */
  runInto(inputs: readonly CheckedInput[], outputs: readonly Uint8Array[]): void {
    const { model } = this;
    try {
      model.begin(0, inputs);
      model.call("step", Infinity, false);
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
    const model = this.#forkCore();
    return new Session(this.engine.retain(), model, this.description, this.#lastRun);
  }

  statistics(): Statistics {
    return { ...(JSON.parse(this.model.call("statistics")) as Statistics), deviceShare: this.deviceShare };
  }

  profile(goesOn: boolean): KernelCall[] {
    return JSON.parse(this.model.call("profile", goesOn)) as KernelCall[];
  }

  dispose(): void {
    this.#finalPlacement = this.placement;
    this.engine.release();
    this.#keeper?.dispose();
    for (const model of this.#idle) model.destroy();
  }

  #forkCore(): CoreModel {
    this.#mayFreeFile = false;
    return this.model.fork();
  }

  #freeFile(): void {
    if (!this.#mayFreeFile || !this.engine.isSpent) return;
    this.#mayFreeFile = false;
    this.model.call("releaseFile");
  }

  /** Drives the core's step machine through one run. It waits only for a device, or to let other tasks in during a loop. */
  *#steps<Outputs>(
    signature: number,
    inputs: readonly CheckedInput[],
    stores: readonly number[],
    finish: (model: CoreModel) => Outputs,
    signal?: AbortSignal,
  ): Coroutine<Outputs> {
    const { engine } = this;
    const model = this.#idle.pop() ?? this.#forkCore();
    let outputs;
    try {
      model.begin(signature, inputs, stores);
      const stages: StagePlacement[] = [];
      let pace;
      for (;;) {
        const step = model.call("step", engine.leastWork, !engine.isSynchronous);
        if (step === DONE) break;
        if (step === YIELD) {
          pace ??= pacer(signal);
          yield pace();
        } else {
          const placed = yield* settled(engine.computeStage(model, step, signal));
          if (placed) stages.push(placed);
        }
        signal?.throwIfAborted();
      }
      const placement = engine.review(model, stages);
      outputs = finish(model);
      this.#lastRun = placement;
    } finally {
      this.#idle.push(model);
      model.end();
    }
    this.#freeFile();
    return outputs;
  }
}
