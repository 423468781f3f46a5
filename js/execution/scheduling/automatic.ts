import { messageOf, printable, TensorlaneError } from "../../errors.js";
import type { Reason } from "../../types.js";
import { abortable } from "../../util/abort.js";
import type { CoreModel } from "../../wasm/core-model.js";
import type { StageInfo } from "../../wasm/types.js";
import type { Candidate } from "./candidate.js";
import { Offload } from "./offload.js";
import { onCpu, reasonFor, type Scheduler, type StagePlacement, StageRecords } from "./scheduler.js";
import { findMismatch, Trial } from "./trial.js";

/** A round trip to a device takes about as long as wasm does for this much work. See `kRoundTripWork` in the core. */
const LEAST_WORK = 2 ** 21;
/** The first stage at a place is tried after its first run. One for other shapes must have run this often. */
const RUNS_BEFORE_TRIAL = 3;

interface Stage {
  readonly info: StageInfo;
  runsBeforeTrial: number;
  /** `isProven` says that the device has agreed with wasm on inputs that varied. */
  winner?: { candidate: Candidate; offload: Offload; isProven: boolean } | undefined;
}

/** Keeps each stage on wasm until a device has agreed with wasm on it, and has been faster. */
export class AutomaticScheduler implements Scheduler {
  readonly leastWork = LEAST_WORK;
  readonly #candidates: readonly Candidate[];
  readonly #stages = new StageRecords<Stage>((stage) => stage.winner?.offload.destroy());
  readonly #places = new Set<string>();
  #trial: Trial | undefined;

  constructor(candidates: readonly Candidate[]) {
    this.#candidates = candidates;
  }

  get isLost(): boolean {
    return this.#candidates.some(({ isLost }) => isLost);
  }

  get isSpent(): boolean {
    const isOut = ({ info, winner }: Stage) => !winner && this.#candidates.every((each) => each.objectionTo(info));
    return !this.#trial && [...this.#stages.values()].every(isOut);
  }

  prepare(): StagePlacement {
    return this.#deferred((title) => `${title} will be tried after the first run`);
  }

  compute(model: CoreModel, id: number, signal?: AbortSignal): StagePlacement | Promise<StagePlacement> {
    const stage = this.#stages.find(model, id, (info) => {
      // An empty input is a decoder's cache at its prompt, whose shapes the next run will not have.
      const isFirst = !this.#places.has(info.place) && !model.hasEmptyInput;
      this.#places.add(info.place);
      return { info, runsBeforeTrial: isFirst ? 1 : RUNS_BEFORE_TRIAL };
    });
    if (!this.#trial) return this.#route(model, stage, signal);
    return abortable(this.#trial.makeWay(), signal).then(() => this.#route(model, stage, signal));
  }

  review(stages: readonly StagePlacement[], isAllOnDevices: boolean, hasGrown: boolean): readonly StagePlacement[] {
    if (hasGrown)
      return [
        ...stages,
        this.#deferred(
          (title) => `The steps of a growing sequence stay on wasm, since ${title} would compile each length`,
        ),
      ];
    if (isAllOnDevices || stages.some(({ needsCpu }) => needsCpu)) return stages;
    const subject = stages.length > 0 ? "Some stages are" : "The model is";
    return [...stages, this.#deferred((title) => `${subject} too small to gain from ${title}`)];
  }

  destroy(): void {
    this.#trial?.stop();
    this.#stages.drop();
    for (const candidate of this.#candidates)
      candidate.dismiss(reasonFor(candidate.kind, "deferred", "The model has been disposed of"));
  }

  #route(model: CoreModel, stage: Stage, signal?: AbortSignal): StagePlacement | Promise<StagePlacement> {
    const { info, winner } = stage;
    if (winner && !winner.candidate.dismissal) return this.#computeOnDevice(model, stage, winner, signal);
    if (winner) this.#dropWins(winner.candidate);
    if (--stage.runsBeforeTrial <= 0 && !this.#trial) {
      const candidate = this.#candidates.find((each) => !each.objectionTo(info));
      if (candidate) void this.#hold((this.#trial = new Trial(model)), stage, candidate);
    }
    return onCpu(() =>
      this.#candidates.map((candidate) => candidate.objectionTo(info) ?? this.#whyNotYet(stage, candidate)),
    );
  }

  #dropWins(candidate: Candidate): void {
    for (const stage of this.#stages.values()) {
      if (stage.winner?.candidate !== candidate) continue;
      stage.winner.offload.destroy();
      stage.winner = undefined;
    }
  }

  /** The state stays in wasm until a run is finished, so a stage that fails on a device can be done again there. */
  async #computeOnDevice(
    model: CoreModel,
    stage: Stage,
    winner: NonNullable<Stage["winner"]>,
    signal?: AbortSignal,
  ): Promise<StagePlacement> {
    const { candidate, offload } = winner;
    let fault;
    try {
      await offload.compute(model, signal);
      if (winner.isProven || model.call("hasUniformInputs")) return offload;
      fault = findMismatch(model, candidate.kind);
    } catch (error) {
      signal?.throwIfAborted();
      // Bad inputs would fare no better in wasm.
      if (!(error instanceof TensorlaneError) || error.code !== "backend-failed") throw error;
      fault = reasonFor(candidate.kind, "failed", error.message);
    }
    winner.isProven = !fault;
    if (!fault) return offload;
    candidate.dismiss(fault);
    model.call("computeStage");
    return this.#route(model, stage, signal);
  }

  /** Holds the trial, and acts on its result. It never rejects. */
  async #hold(trial: Trial, stage: Stage, candidate: Candidate): Promise<void> {
    const { kind } = candidate;
    try {
      const result = await trial.judge(stage.info, kind, () => candidate.open());
      if (result instanceof Offload) {
        if (trial.isStopped) result.destroy();
        else stage.winner = { candidate, offload: result, isProven: trial.isTelling };
      } else if (result.code.endsWith("mismatch")) candidate.dismiss(result);
      else candidate.noteDefeat(stage.info, result);
    } catch (error) {
      const { code } = error as Partial<TensorlaneError>;
      const message = code ? messageOf(error) : printable(`${kind.title} failed: ${messageOf(error)}`);
      if (code === "backend-unavailable") candidate.dismiss(reasonFor(kind, "unavailable", message));
      else if (code === "invalid-input") stage.runsBeforeTrial = RUNS_BEFORE_TRIAL;
      else candidate.noteDefeat(stage.info, reasonFor(kind, "failed", message));
    }
    this.#trial = undefined;
    if (![...this.#stages.values()].some(({ winner }) => winner?.candidate === candidate)) candidate.close();
  }

  #whyNotYet({ runsBeforeTrial, winner }: Stage, { kind }: Candidate): Reason {
    let message = `These shapes are new. ${kind.title} will be tried if they repeat`;
    if (winner) message = `${winner.candidate.kind.title} has won its trial, and takes the next run`;
    else if (runsBeforeTrial <= 0) message = `${kind.title} has yet to finish its trial`;
    return reasonFor(kind, "deferred", message);
  }

  #deferred(explain: (title: string) => string): StagePlacement {
    return onCpu(() =>
      this.#candidates.map(({ dismissal, kind }) => dismissal ?? reasonFor(kind, "deferred", explain(kind.title))),
    );
  }
}
