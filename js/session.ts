import { CoreModel } from "./core/core-model.js";
import type { Instance } from "./core/instance.js";
import type { Statistics } from "./core/types.js";
import { describe, type Description } from "./description.js";
import { Engine } from "./engine.js";
import type { CheckedInput } from "./inputs.js";
import type { LoadOptions, Placement, Tensor } from "./types.js";
import { at } from "./values.js";

/** A loaded model with its state. It does one run at a time. */
export class Session {
  readonly description: Description;
  placement: Placement;
  readonly #engine: Engine;
  readonly #model: CoreModel;

  private constructor(engine: Engine, model: CoreModel, description: Description, placement: Placement) {
    this.#engine = engine;
    this.#model = model;
    this.description = description;
    this.placement = placement;
  }

  static async open(instance: Instance, bytes: Uint8Array, options: LoadOptions): Promise<Session> {
    const model = new CoreModel(instance);
    const engine = new Engine(options);
    try {
      model.writeFile(bytes);
      const description = await describe(model.open(), bytes);
      return new Session(engine, model, description, await engine.prepare(model));
    } catch (error) {
      engine.release();
      model.destroy();
      throw error;
    }
  }

  get isSynchronous(): boolean {
    return this.#engine.isSynchronous;
  }

  /** Copies the inputs before it returns. */
  run(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Tensor[] | Promise<Tensor[]> {
    return this.#engine.hasWebnn ? this.#runOnWebnn(signature, inputs, signal) : this.runSync(signature, inputs);
  }

  runSync(signature: number, inputs: readonly CheckedInput[]): Tensor[] {
    try {
      this.#model.begin(signature, inputs);
      return this.#model.finish(at(this.description.signatures, signature).outputs);
    } finally {
      this.#model.end();
    }
  }

  reset(): void {
    this.#model.call("reset");
  }

  fork(): Session {
    const model = this.#model.fork();
    return new Session(this.#engine.retain(), model, this.description, this.placement);
  }

  statistics(): Statistics {
    return JSON.parse(this.#model.call("statistics")) as Statistics;
  }

  dispose(): void {
    this.#engine.release();
    this.#model.destroy();
  }

  async #runOnWebnn(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Promise<Tensor[]> {
    try {
      this.#model.begin(signature, inputs);
      this.placement = await this.#engine.accelerate(this.#model);
      signal?.throwIfAborted();
      return this.#model.finish(at(this.description.signatures, signature).outputs);
    } finally {
      this.#model.end();
    }
  }
}
