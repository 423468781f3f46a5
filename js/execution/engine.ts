import { platform } from "#platform";
import { DEVICES } from "../devices/index.js";
import type { LoadOptions, Placement, Reason } from "../types.js";
import type { CoreModel } from "../wasm/core-model.js";
import { DONE } from "../wasm/types.js";
import { AutomaticScheduler } from "./scheduling/automatic.js";
import { Candidate } from "./scheduling/candidate.js";
import { ForcedScheduler } from "./scheduling/forced.js";
import type { Scheduler, StagePlacement } from "./scheduling/scheduler.js";

/** Where a run took place, or is expected to. */
export interface RunPlacement {
  readonly stages: readonly StagePlacement[];
  /** The share of the run's multiply-adds that a device did. */
  readonly deviceShare: number;
}

const IN_WASM: RunPlacement = { stages: [], deviceShare: 0 };

/** The backends of a model, which its forks share. It leaves the choice among them to a scheduler. */
export class Engine {
  readonly #options: LoadOptions;
  /** There is none unless a device may take part. */
  #scheduler: Scheduler | undefined;
  #reserving: Promise<void> | undefined;
  #wasm: Placement;
  #users = 1;

  /** It keeps no callback or signal, which could lead back to a model that has been dropped, and no file. */
  constructor(options: LoadOptions) {
    this.#options = { ...options, fetch: undefined, onProgress: undefined, signal: undefined, externalData: undefined };
    this.#wasm = { backend: options.backend === "reference" ? "reference" : "wasm", threads: 1, reasons: [] };
  }

  /** Whether the options promise runs that never wait, on every platform. */
  get isSynchronous(): boolean {
    const { backend, worker } = this.#options;
    return (backend === "wasm" || backend === "reference") && !worker;
  }

  get isLost(): boolean {
    return this.#scheduler?.isLost ?? false;
  }

  /** A run stops for `computeStage` at the stages that have this much work. */
  get leastWork(): number {
    return this.#scheduler?.leastWork ?? Infinity;
  }

  /** Compiles as much of the default signature as can be without inputs, so that the first run is quick. */
  async prepare(model: CoreModel): Promise<RunPlacement> {
    const { backend = "auto" } = this.#options;
    if (backend === "reference") return IN_WASM;
    const forced = DEVICES.find(({ name }) => name === backend);
    if (forced) this.#scheduler = new ForcedScheduler(forced, await forced.open(this.#options));
    else await this.#useCpu(model);
    if (backend === "auto") this.#considerDevices();

    const scheduler = this.#scheduler;
    const stages: StagePlacement[] = [];
    let step = model.call("beginDryRun", 0) ? model.call("step", 0, false) : undefined;
    for (; step !== undefined && step > DONE; step = model.call("step", 0, false)) {
      const isOffered = scheduler && model.describeStage().work >= scheduler.leastWork;
      const placed = isOffered ? await scheduler.prepare(model, step) : undefined;
      if (placed) stages.push(placed);
      if (placed?.needsCpu) await this.#useCpu(model);
      if (!placed || (placed.needsCpu && !placed.device)) model.call("compileStage");
    }
    const isKnown = step === DONE;
    if (scheduler && !isKnown) stages.push(await scheduler.prepare(model, undefined));
    const expected = isKnown ? this.review(model, stages) : { stages, deviceShare: 0 };
    if (expected.deviceShare < 1) await this.#useCpu(model);
    model.end();
    return expected;
  }

  /** Whether no device will ask for the weights of the stages that it was offered, so that the file may be freed. */
  get isSpent(): boolean {
    return !this.#scheduler || this.#scheduler.isSpent === true;
  }

  /** Computes the stage at which a run has stopped on a device, or leaves it to the run's next step. */
  computeStage(
    model: CoreModel,
    stage: number,
    signal?: AbortSignal,
  ): StagePlacement | undefined | Promise<StagePlacement> {
    const placed = this.#scheduler?.compute(model, stage, signal);
    if (!(placed instanceof Promise)) return placed;
    return placed.then(async (found) => {
      if (found.needsCpu) await this.#useCpu(model);
      return found;
    });
  }

  /** Sums up a run that is done. It throws if a device was asked for, and could take no part. */
  review(model: CoreModel, stages: readonly StagePlacement[]): RunPlacement {
    if (!this.#scheduler) return IN_WASM;
    let deviceShare = 0;
    if (stages.some(({ device }) => device)) {
      const [work, whole] = [stages.reduce((sum, { device }) => sum + (device?.work ?? 0), 0), model.call("runWork")];
      deviceShare = whole > 0 ? work / whole : 1;
    }
    return { stages: this.#scheduler.review(stages, deviceShare === 1, model.call("hasGrown") === 1), deviceShare };
  }

  placementOf({ stages }: RunPlacement): Placement {
    if (stages.length === 0) return this.#wasm;
    const device = stages.find((stage) => stage.device)?.device;
    const reasons = new Map<string, Reason>();
    for (const reason of stages.flatMap((stage) => stage.reasons())) reasons.set(reason.message, reason);
    if (device && !stages.some(({ needsCpu }) => needsCpu))
      return { backend: device.name, threads: 1, reasons: [...reasons.values()] };
    const { threads, reasons: ofWasm } = this.#wasm;
    return { backend: device ? "mixed" : "wasm", threads, reasons: [...reasons.values(), ...ofWasm] };
  }

  retain(): this {
    this.#users++;
    return this;
  }

  release(): void {
    if (--this.#users === 0) this.#scheduler?.destroy();
  }

  /** Where the platform has no device, runs never stop to look for one. */
  #considerDevices(): void {
    const candidates = DEVICES.map((kind) => new Candidate(kind, this.#options));
    const absences = candidates.flatMap(({ dismissal }) => dismissal ?? []);
    if (absences.length < candidates.length) this.#scheduler = new AutomaticScheduler(candidates);
    else this.#wasm = { ...this.#wasm, reasons: [...absences, ...this.#wasm.reasons] };
  }

  #useCpu(model: CoreModel): Promise<void> {
    return (this.#reserving ??= model.instance.threads
      .reserve(this.#options.threads ?? "auto")
      .then(({ threads, reason }) => {
        model.call("useCpu", threads, platform.hoistsLoads === true);
        const reasons = reason ? [{ code: "threads-unavailable", message: reason } as const] : [];
        this.#wasm = { backend: "wasm", threads, reasons };
      }));
  }
}
