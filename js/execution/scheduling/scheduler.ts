import type { DeviceKind, DeviceName } from "../../devices/device.js";
import { printable } from "../../errors.js";
import type { Reason } from "../../types.js";
import type { CoreModel } from "../../wasm/core-model.js";
import type { StageInfo } from "../../wasm/types.js";

/** Where one stage is computed. */
export interface StagePlacement {
  /** The device that takes part, and its share of the stage's multiply-adds. */
  readonly device?: { name: DeviceName; work: number };
  /** Whether wasm computes any of it. */
  readonly needsCpu: boolean;
  /** Why it does. A trial may change them after the run. */
  reasons(): Reason[];
}

/** Decides which of a model's stages go to a device, and computes them there. */
export interface Scheduler {
  /** A run stops only at the stages that have this much work. */
  readonly leastWork: number;
  /** Whether a device that the model uses has been lost. */
  readonly isLost: boolean;
  /** Whether wasm will compute every stage that has been seen from now on. */
  readonly isSpent?: boolean;
  /** Gets ready for the stage at which a dry run has stopped, or for one that is not known before a run. */
  prepare(model: CoreModel, stage: number | undefined): StagePlacement | Promise<StagePlacement>;
  /** Computes the stage at which a run has stopped, or leaves it to the run's next step. */
  compute(model: CoreModel, stage: number, signal?: AbortSignal): StagePlacement | Promise<StagePlacement>;
  /** Gives the placements that explain a run, from those of the stages at which it stopped. It throws if they break a promise. */
  review(stages: readonly StagePlacement[], isAllOnDevices: boolean, hasGrown: boolean): readonly StagePlacement[];
  destroy(): void;
}

type Cause = Reason["code"] extends infer Code ? (Code extends `${DeviceName}-${infer Rest}` ? Rest : never) : never;

export function reasonFor({ name }: DeviceKind, cause: Cause, message: string): Reason {
  return { code: `${name}-${cause}`, message };
}

export function lossReason(kind: DeviceKind, loss: Error): Reason {
  return reasonFor(kind, "failed", printable(`${kind.title} failed: ${loss.message}`));
}

export function onCpu(reasons: () => Reason[]): StagePlacement {
  return { needsCpu: true, reasons };
}

/** What a scheduler keeps for each stage. The core's cache decides how long that is, so this has no limit of its own. */
export class StageRecords<Entry> extends Map<number, Entry> {
  readonly #release: (entry: Entry) => void;

  constructor(release: (entry: Entry) => void) {
    super();
    this.#release = release;
  }

  /** Gives the entry of the stage at which the model has stopped. */
  find(model: CoreModel, stage: number, create: (info: StageInfo) => Entry): Entry {
    let entry = this.get(stage);
    if (!entry) {
      const info = model.describeStage();
      this.drop(info.dropped);
      this.set(stage, (entry = create(info)));
    }
    return entry;
  }

  drop(stages: Iterable<number> = this.keys()): void {
    for (const stage of stages) {
      const entry = this.get(stage);
      if (entry) this.#release(entry);
      this.delete(stage);
    }
  }
}
