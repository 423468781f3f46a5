import { Accelerator, type Verdict } from "../devices/webnn/accelerator.js";
import { printable, TensorlaneError } from "../errors.js";
import type { LoadOptions, Placement, Reason } from "../types.js";
import { pacer } from "../util/pacer.js";
import type { CoreModel } from "../wasm/core-model.js";

/** What became of one stage. */
export type Outcome = Pick<Verdict, "reason" | "needsCpu" | "webnnWork">;

/** Stands for the stages that cannot be built before a run. WebNN may turn out to refuse them. */
const UNDECIDED: Outcome = {
  needsCpu: true,
  reason: { code: "webnn-deferred", message: "What WebNN can do depends on the inputs. The first run will tell" },
};

/** The backends of a model, which its forks share, and the choice among them. */
export class Engine {
  readonly #options: LoadOptions;
  #accelerator: Accelerator | undefined;
  #cpu: Promise<Placement> | undefined;
  #users = 1;

  /** It keeps no callback or signal, which could lead back to a model that has been dropped. */
  constructor({ backend, device, threads, webnn, worker }: LoadOptions) {
    this.#options = { backend, device, threads, webnn, worker };
  }

  /** Whether the options promise runs that never wait, on every platform. */
  get isSynchronous(): boolean {
    return !this.#mayUseWebnn && !this.#options.worker;
  }

  get #mayUseWebnn(): boolean {
    return this.#options.backend !== "wasm" && this.#options.backend !== "reference";
  }

  get hasWebnn(): boolean {
    return this.#accelerator !== undefined;
  }

  get isLost(): boolean {
    return this.#accelerator?.loss !== undefined;
  }

  /** Corrects the placement of a model that is yet to run, if the context has been lost since. */
  forecast(placement: Placement): Placement {
    const loss = this.#accelerator?.loss;
    if (!loss || placement.backend === "wasm") return placement;
    return {
      ...placement,
      backend: this.#options.backend === "webnn" ? placement.backend : "wasm",
      reasons: [{ code: "webnn-failed", message: printable(`WebNN failed: ${loss.message}`) }, ...placement.reasons],
    };
  }

  /** Compiles as much of the default signature as can be without inputs, so that the first run is quick. */
  async prepare(model: CoreModel): Promise<Placement> {
    if (this.#options.backend === "reference") return { backend: "reference", threads: 1, reasons: [] };
    const hasStage = model.call("rehearse", 0) === 1;
    let outcome: Outcome = { needsCpu: true };
    let isWholeRun = false;
    let later: Outcome[] = [];
    try {
      if (this.#mayUseWebnn) {
        this.#accelerator = await Accelerator.create(this.#options);
        const verdict = hasStage
          ? await this.#accelerator.withVerdict(model, model.call("nextStage"), undefined, (each) => each)
          : undefined;
        outcome = verdict ?? UNDECIDED;
        isWholeRun = verdict?.isAlone ?? false;
        if (!isWholeRun) later = [UNDECIDED];
      }
    } catch (error) {
      outcome = this.#fallBack(error);
    }
    if (isWholeRun) this.#requireWebnn([outcome]);
    const placement = await this.#placementOf(model, [outcome, ...later]);
    if (hasStage && outcome.needsCpu && outcome.webnnWork === undefined) model.call("compileStage");
    model.end();
    return placement;
  }

  /** Takes a run that has begun through all of its stages. */
  async runStages(model: CoreModel, signal?: AbortSignal): Promise<{ placement: Placement; webnnShare: number }> {
    const outcomes: Outcome[] = [];
    let work = 0;
    const pace = pacer(signal);
    for (let stage; (stage = model.call("nextStage")); work = await model.advance(pace)) {
      outcomes.push(await this.computeStage(model, stage, signal));
    }
    this.#requireWebnn(outcomes);
    const placement = await this.#placementOf(model, outcomes);
    const webnnWork = outcomes.reduce((sum, outcome) => sum + (outcome.webnnWork ?? 0), 0);
    return { placement, webnnShare: work > 0 ? webnnWork / work : Number(placement.backend === "webnn") };
  }

  /** The state stays in wasm until a run is finished, so a stage that fails on WebNN can be done again there. */
  async computeStage(model: CoreModel, stage: number, signal?: AbortSignal): Promise<Outcome> {
    const compute = async (verdict: Pick<Verdict, keyof Outcome | "compute">) => {
      if (verdict.needsCpu) await this.#useCpu(model);
      if (verdict.compute) await verdict.compute(model, signal);
      else model.call("runStage");
      return verdict;
    };
    try {
      return await (this.#accelerator?.withVerdict(model, stage, signal, compute) ??
        compute({ needsCpu: this.#options.backend !== "reference" }));
    } catch (error) {
      signal?.throwIfAborted();
      return compute(this.#fallBack(error));
    }
  }

  retain(): this {
    this.#users++;
    return this;
  }

  release(): void {
    if (--this.#users === 0) this.#accelerator?.destroy();
  }

  /** Under "auto", a failure of WebNN leaves the work to the CPU. Bad inputs would fare no better there. */
  #fallBack(error: unknown): Outcome {
    if (this.#options.backend === "webnn" || !(error instanceof TensorlaneError) || !error.code.startsWith("backend-"))
      throw error;
    const code = error.code === "backend-unavailable" ? "webnn-unavailable" : "webnn-failed";
    return { needsCpu: true, reason: { code, message: error.message } };
  }

  #requireWebnn(outcomes: readonly Outcome[]): void {
    if (this.#options.backend !== "webnn" || outcomes.some(({ webnnWork }) => webnnWork !== undefined)) return;
    const messages = outcomes.flatMap(({ reason }) => reason?.message ?? []);
    if (messages.length > 0) throw new TensorlaneError("unsupported-operator", messages.join("\n"));
  }

  async #placementOf(model: CoreModel, outcomes: readonly Outcome[]): Promise<Placement> {
    const usedWebnn = outcomes.some(({ webnnWork }) => webnnWork !== undefined);
    if (usedWebnn && !outcomes.some(({ needsCpu }) => needsCpu)) return { backend: "webnn", threads: 1, reasons: [] };
    const cpu = await this.#useCpu(model);
    const reasons = new Map<string, Reason>(
      outcomes.flatMap(({ reason }) => (reason ? [[reason.message, reason]] : [])),
    );
    return {
      backend: usedWebnn ? "mixed" : "wasm",
      threads: cpu.threads,
      reasons: [...reasons.values(), ...cpu.reasons],
    };
  }

  #useCpu(model: CoreModel): Promise<Placement> {
    return (this.#cpu ??= model.instance.threads
      .reserve(this.#options.threads ?? "auto")
      .then(({ threads, reason }) => {
        model.call("useCpu", threads);
        return { backend: "wasm", threads, reasons: reason ? [{ code: "threads-unavailable", message: reason }] : [] };
      }));
  }
}
