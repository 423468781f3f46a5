import { CoreModel } from "./core/core-model.js";
import type { Instance } from "./core/instance.js";
import type { NamedSignature } from "./core/types.js";
import { messageOf, printable, TensorlaneError } from "./errors.js";
import type { CheckedInput } from "./inputs.js";
import type { LoadOptions, Placement, Reason, Tensor } from "./types.js";
import { Accelerator } from "./webnn/accelerator.js";

const REASONS: Partial<Record<string, Reason["code"]>> = {
  "backend-unavailable": "webnn-unavailable",
  "unsupported-operator": "webnn-unsupported",
};

/** A loaded model, and the choice of where it runs. It does one run at a time. */
export class Session {
  placement: Placement = { backend: "reference", threads: 1, reasons: [] };
  readonly #instance: Instance;
  readonly #model: CoreModel;
  readonly #options: LoadOptions;
  #accelerator: Accelerator | undefined;
  /** Set once the CPU backend is ready. */
  #cpu: Placement | undefined;

  private constructor(instance: Instance, model: CoreModel, options: LoadOptions) {
    this.#instance = instance;
    this.#model = model;
    this.#options = options;
  }

  static async open(instance: Instance, bytes: Uint8Array, options: LoadOptions): Promise<Session> {
    const session = new Session(instance, new CoreModel(instance, bytes), options);
    try {
      await session.#prepare();
      return session;
    } catch (error) {
      session.dispose();
      throw error;
    }
  }

  get signatures(): readonly NamedSignature[] {
    return this.#model.signatures;
  }

  /** Whether the options rule WebNN out, on every platform. */
  get isSynchronous(): boolean {
    return this.#options.backend === "wasm" || this.#options.backend === "reference";
  }

  /** Copies the inputs before it returns. */
  run(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Tensor[] | Promise<Tensor[]> {
    return this.#accelerator
      ? this.#runOnWebnn(this.#accelerator, signature, inputs, signal)
      : this.runSync(signature, inputs);
  }

  runSync(signature: number, inputs: readonly CheckedInput[]): Tensor[] {
    try {
      this.#model.begin(signature, inputs);
      return this.#model.finish(signature);
    } finally {
      this.#model.end();
    }
  }

  dispose(): void {
    this.#accelerator?.destroy();
    this.#model.destroy();
  }

  /** Compiles as much of the default signature as can be without inputs, so that the first run is quick. */
  async #prepare(): Promise<void> {
    if (this.#options.backend === "reference") return;
    const hasStage = this.#model.rehearse(0);
    if (this.isSynchronous) {
      await this.#useCpu([]);
    } else {
      await this.#tryWebnn(async () => {
        this.#accelerator = await Accelerator.create(this.#model, this.#options);
        if (hasStage) await this.#accelerator.compileStage();
      });
    }
    if (hasStage && this.placement.backend === "wasm") this.#model.compileStage();
    this.#model.end();
  }

  async #runOnWebnn(
    accelerator: Accelerator,
    signature: number,
    inputs: readonly CheckedInput[],
    signal?: AbortSignal,
  ): Promise<Tensor[]> {
    try {
      this.#model.begin(signature, inputs);
      await this.#tryWebnn(() => accelerator.runStage());
      signal?.throwIfAborted();
      return this.#model.finish(signature);
    } finally {
      this.#model.end();
    }
  }

  /** Under "auto", a failure of WebNN leaves the work to the CPU. */
  async #tryWebnn(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
      this.placement = { backend: "webnn", threads: 1, reasons: [] };
    } catch (error) {
      if (this.#options.backend === "webnn" || !(error instanceof TensorlaneError)) throw error;
      await this.#useCpu([{ code: REASONS[error.code] ?? "webnn-failed", message: printable(messageOf(error)) }]);
    }
  }

  async #useCpu(reasons: readonly Reason[]): Promise<void> {
    if (!this.#cpu) {
      const { threads, reason } = await this.#instance.threads.reserve(this.#options.threads ?? "auto");
      this.#model.useCpu(threads);
      this.#cpu = {
        backend: "wasm",
        threads,
        reasons: reason ? [{ code: "threads-unavailable", message: reason }] : [],
      };
    }
    this.placement = { ...this.#cpu, reasons: [...reasons, ...this.#cpu.reasons] };
  }
}
