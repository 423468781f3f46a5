import type { CoreModel } from "./core/core-model.js";
import { messageOf, printable, TensorlaneError } from "./errors.js";
import type { LoadOptions, Placement, Reason } from "./types.js";
import { Accelerator } from "./webnn/accelerator.js";

const REASONS: Partial<Record<string, Reason["code"]>> = {
  "backend-unavailable": "webnn-unavailable",
  "unsupported-operator": "webnn-unsupported",
};

/** The backends of a model, which its forks share, and the choice among them. */
export class Engine {
  readonly #options: LoadOptions;
  #accelerator: Accelerator | undefined;
  /** Set once the CPU backend is ready. */
  #cpu: Placement | undefined;
  #users = 1;

  constructor(options: LoadOptions) {
    this.#options = options;
  }

  /** Whether the options rule WebNN out, on every platform. */
  get isSynchronous(): boolean {
    return this.#options.backend === "wasm" || this.#options.backend === "reference";
  }

  get hasWebnn(): boolean {
    return this.#accelerator !== undefined;
  }

  /** Compiles as much of the default signature as can be without inputs, so that the first run is quick. */
  async prepare(model: CoreModel): Promise<Placement> {
    if (this.#options.backend === "reference") return { backend: "reference", threads: 1, reasons: [] };
    const hasStage = model.call("rehearse", 0);
    const placement = this.isSynchronous
      ? await this.#useCpu(model, [])
      : await this.#tryWebnn(model, async () => {
          this.#accelerator = await Accelerator.create(this.#options);
          if (hasStage) await this.#accelerator.compileStage(model);
        });
    if (hasStage && placement.backend === "wasm") model.call("compileStage");
    model.end();
    return placement;
  }

  /** Does as much of a run that has begun as WebNN can. */
  accelerate(model: CoreModel): Promise<Placement> {
    return this.#tryWebnn(model, async () => this.#accelerator?.runStage(model));
  }

  retain(): this {
    this.#users++;
    return this;
  }

  release(): void {
    if (--this.#users === 0) this.#accelerator?.destroy();
  }

  /** Under "auto", a failure of WebNN leaves the work to the CPU. */
  async #tryWebnn(model: CoreModel, work: () => Promise<unknown>): Promise<Placement> {
    try {
      await work();
      return { backend: "webnn", threads: 1, reasons: [] };
    } catch (error) {
      if (this.#options.backend === "webnn" || !(error instanceof TensorlaneError)) throw error;
      return this.#useCpu(model, [
        { code: REASONS[error.code] ?? "webnn-failed", message: printable(messageOf(error)) },
      ]);
    }
  }

  async #useCpu(model: CoreModel, reasons: readonly Reason[]): Promise<Placement> {
    if (!this.#cpu) {
      const { threads, reason } = await model.instance.threads.reserve(this.#options.threads ?? "auto");
      model.call("useCpu", threads);
      this.#cpu = {
        backend: "wasm",
        threads,
        reasons: reason ? [{ code: "threads-unavailable", message: reason }] : [],
      };
    }
    return { ...this.#cpu, reasons: [...reasons, ...this.#cpu.reasons] };
  }
}
