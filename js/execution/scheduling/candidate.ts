import type { Device, DeviceKind } from "../../devices/device.js";
import type { LoadOptions, Reason } from "../../types.js";
import type { StageInfo } from "../../wasm/types.js";
import { lossReason, reasonFor } from "./scheduler.js";

/** A lost trial also counts for the stages that start at the same place, and have up to this many times its work. */
const SIMILAR_WORK = 4;

/** A device that `"auto"` may use for one model, and what has been learnt about it. */
export class Candidate {
  readonly kind: DeviceKind;
  readonly #options: LoadOptions;
  /** By place, the last trial that it lost. */
  readonly #defeats = new Map<string, { work: number; reason: Reason }>();
  #dismissal: Reason | undefined;
  #device: Device | undefined;
  #isLost = false;

  constructor(kind: DeviceKind, options: LoadOptions) {
    this.kind = kind;
    this.#options = options;
    const absence = kind.absence(options);
    if (absence) this.#dismissal = reasonFor(kind, "unavailable", absence);
  }

  get isLost(): boolean {
    return this.#isLost || this.#device?.loss !== undefined;
  }

  /** Why the model cannot use it at all, if it cannot. */
  get dismissal(): Reason | undefined {
    const loss = this.#device?.loss;
    return this.#dismissal ?? (loss && lossReason(this.kind, loss));
  }

  /** Why it is not worth a trial of this stage, if it is not. */
  objectionTo({ place, work }: StageInfo): Reason | undefined {
    const defeat = this.#defeats.get(place);
    return this.dismissal ?? (defeat && work <= SIMILAR_WORK * defeat.work ? defeat.reason : undefined);
  }

  noteDefeat({ place, work }: StageInfo, reason: Reason): void {
    this.#defeats.set(place, { work, reason });
  }

  /** Only one trial goes on at a time, so calls do not overlap. */
  async open(): Promise<Device> {
    const device = (this.#device ??= await this.kind.open(this.#options));
    if (this.#dismissal) this.close();
    return device;
  }

  /** Frees the device until the next trial. */
  close(): void {
    this.#dismissal = this.dismissal;
    this.#isLost = this.isLost;
    this.#device?.destroy();
    this.#device = undefined;
  }

  dismiss(reason: Reason): void {
    this.#dismissal ??= reason;
    this.close();
  }
}
