import type { Device, DeviceKind } from "../../devices/device.js";
import { TensorlaneError } from "../../errors.js";
import { abortable } from "../../util/abort.js";
import type { CoreModel } from "../../wasm/core-model.js";
import type { StageInfo } from "../../wasm/types.js";
import { Offload } from "./offload.js";
import { lossReason, onCpu, reasonFor, type Scheduler, type StagePlacement, StageRecords } from "./scheduler.js";

/** Gives a device all that it can take, as `backend: "webnn"` asks. It never falls back. */
export class ForcedScheduler implements Scheduler {
  readonly leastWork = 0;
  readonly #kind: DeviceKind;
  readonly #device: Device;
  readonly #stages = new StageRecords<Promise<Offload>>((building) => {
    building.then(
      (offload) => {
        offload.destroy();
      },
      () => undefined,
    );
  });

  constructor(kind: DeviceKind, device: Device) {
    this.#kind = kind;
    this.#device = device;
  }

  get isLost(): boolean {
    return this.#device.loss !== undefined;
  }

  async prepare(model: CoreModel, stage: number | undefined): Promise<StagePlacement> {
    const [kind, device] = [this.#kind, this.#device];
    const undecided = `What ${kind.title} can do depends on the inputs. The first run will tell`;
    const placed = stage ? await this.#offloadOf(model, stage) : onCpu(() => [reasonFor(kind, "deferred", undecided)]);
    return {
      ...(placed.device && { device: placed.device }),
      needsCpu: placed.needsCpu,
      reasons: () => [...(device.loss ? [lossReason(kind, device.loss)] : []), ...placed.reasons()],
    };
  }

  async compute(model: CoreModel, stage: number, signal?: AbortSignal): Promise<StagePlacement> {
    const offload = await abortable(this.#offloadOf(model, stage), signal);
    if (offload.device) await offload.compute(model, signal);
    return offload;
  }

  review(stages: readonly StagePlacement[]): readonly StagePlacement[] {
    if (stages.some(({ device }) => device)) return stages;
    const messages = stages.flatMap((stage) => stage.reasons()).map(({ message }) => message);
    if (messages.length > 0) throw new TensorlaneError("unsupported-operator", [...new Set(messages)].join("\n"));
    return stages;
  }

  destroy(): void {
    this.#stages.drop();
    this.#device.destroy();
  }

  #offloadOf(model: CoreModel, stage: number): Promise<Offload> {
    return this.#stages.find(model, stage, (info) =>
      this.#build(model, info).catch((error: unknown) => {
        // The next run builds it again, since the device may have had no memory just then.
        this.#stages.delete(stage);
        throw error;
      }),
    );
  }

  /** Other runs may wait for the build, so it holds the stage apart from the run that started it. */
  async #build(model: CoreModel, info: StageInfo): Promise<Offload> {
    const held = model.holdStage();
    let offload;
    try {
      offload = new Offload(held, info, this.#kind, this.#device);
      await offload.compile(held, this.#device);
      return offload;
    } catch (error) {
      offload?.destroy();
      throw error;
    } finally {
      held.destroy();
    }
  }
}
