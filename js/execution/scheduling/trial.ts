// A trial gives a device the inputs that wasm has had, and finds out whether it agrees and whether it is faster.
import type { Device, DeviceKind } from "../../devices/device.js";
import { printable } from "../../errors.js";
import type { Reason } from "../../types.js";
import { abortable } from "../../util/abort.js";
import { nextTask } from "../../util/pacer.js";
import { at } from "../../util/values.js";
import type { CoreModel } from "../../wasm/core-model.js";
import type { StageInfo } from "../../wasm/types.js";
import { Offload } from "./offload.js";
import { reasonFor } from "./scheduler.js";

/** The two are timed in turns, for this many rounds or this long, and for one round at least. */
const MOST_ROUNDS = 5;
const MOST_MILLISECONDS = 100;
/** A device must take less than this share of wasm's time, so that noise cannot let it win. */
const WINNING_SHARE = 0.85;

/** Says how the stage's last results depart from wasm's, if they do. */
export function findMismatch(model: CoreModel, kind: DeviceKind): Reason | undefined {
  const departure = model.compareStage("cpu");
  if (!departure) return undefined;
  const { tensor, index, actual, expected } = departure;
  const message = `${kind.title} gave ${actual} where wasm gave ${expected}, at index ${index} of ${JSON.stringify(tensor)}`;
  return reasonFor(kind, "mismatch", printable(message));
}

const format = (milliseconds: number): string => `${Number(milliseconds.toPrecision(3))} ms`;

/** It works on a copy of one stage and its inputs, which belongs to no session. So it cannot change a model's state. */
export class Trial {
  /** Whether the inputs varied, so that agreeing on them means something. */
  readonly isTelling: boolean;
  readonly #held: CoreModel;
  readonly #stop = new AbortController();
  /** Settles when the timing is over, or has gone on for so long that the device has lost. */
  #timing: Promise<unknown> | undefined;

  constructor(model: CoreModel) {
    this.isTelling = !model.call("hasUniformInputs");
    this.#held = model.holdStage();
  }

  get isStopped(): boolean {
    return this.#stop.signal.aborted;
  }

  /**
   * The model's runs await this. Runs that follow each other at once would never let the trial hear from its device,
   * and one that computed during the timing would count as the device's time.
   */
  async makeWay(): Promise<void> {
    await nextTask();
    await this.#timing;
  }

  /** Gives the compiled stage if the device has won, and otherwise the reason why not. Call it once. */
  async judge(info: StageInfo, kind: DeviceKind, open: () => Promise<Device>): Promise<Offload | Reason> {
    const [held, { signal }] = [this.#held, this.#stop];
    let offload: Offload | undefined;
    try {
      // The run that started the trial gives its result first.
      await abortable(nextTask(), signal);
      const device = await abortable(open(), signal);
      offload = new Offload(held, info, kind, device);
      const [refusal] = offload.reasons();
      if (refusal && 2 * (offload.device?.work ?? 0) < info.work) return refusal;
      await offload.compile(held, device);
      await offload.compute(held, signal);
      const start = performance.now();
      const objection = findMismatch(held, kind) ?? (await this.#race(offload, kind, performance.now() - start));
      if (objection) offload.destroy();
      return objection ?? offload;
    } catch (error) {
      offload?.destroy();
      throw error;
    } finally {
      held.destroy();
    }
  }

  stop(): void {
    this.#stop.abort();
  }

  /** Runs wait for the timing, but not for a device that has stopped answering. */
  async #race(offload: Offload, kind: DeviceKind, wasmEstimate: number): Promise<Reason | undefined> {
    let timer;
    const times = this.#time(offload);
    const patience = new Promise((resolve) => (timer = setTimeout(resolve, MOST_MILLISECONDS + 3 * wasmEstimate)));
    this.#timing = Promise.race([times.catch(() => undefined), patience]);
    try {
      const { device, wasm } = await times;
      if (device < WINNING_SHARE * wasm) return undefined;
      const message = `${kind.title} was not clearly faster in a trial: it took ${format(device)}, and wasm took ${format(wasm)}`;
      return reasonFor(kind, "slower", message);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Gives the device's median time. It gives wasm's best, since an engine may still be optimizing wasm's code. */
  async #time(offload: Offload): Promise<{ device: number; wasm: number }> {
    const end = performance.now() + MOST_MILLISECONDS;
    const deviceTimes: number[] = [];
    let wasm = Infinity;
    do {
      const start = performance.now();
      this.#held.call("computeStage");
      const middle = performance.now();
      await offload.compute(this.#held, this.#stop.signal);
      deviceTimes.push(performance.now() - middle);
      wasm = Math.min(wasm, middle - start);
    } while (deviceTimes.length < MOST_ROUNDS && performance.now() < end);
    deviceTimes.sort((a, b) => a - b);
    return { device: at(deviceTimes, deviceTimes.length >> 1), wasm };
  }
}
