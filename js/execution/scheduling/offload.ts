import type { Device, DeviceKind, Program } from "../../devices/device.js";
import { printable } from "../../errors.js";
import type { Reason } from "../../types.js";
import { abortable } from "../../util/abort.js";
import type { CoreModel } from "../../wasm/core-model.js";
import type { StageInfo, StagePlan } from "../../wasm/types.js";
import { reasonFor, type StagePlacement } from "./scheduler.js";

/** The segments of one stage that a device can take. */
export class Offload implements StagePlacement {
  readonly device?: NonNullable<StagePlacement["device"]>;
  readonly needsCpu: boolean;
  readonly #reasons: Reason[];
  readonly #programs: Program[] = [];
  readonly #segments: unknown[];
  #isDestroyed = false;

  /** Plans the stage that `held` holds. */
  constructor(held: CoreModel, info: StageInfo, kind: DeviceKind, device: Device) {
    held.instance.writeText(kind.name);
    const ask = (question: string) => {
      const answer = device.answer(question);
      if (typeof answer === "number") return answer;
      held.instance.writeText(answer);
      return 0;
    };
    const { segments, work, obstacles } = JSON.parse(held.call("planStage", ask)) as StagePlan;
    if (info.interpreted) obstacles.push(`${info.interpreted}: it is control flow, or its shapes depend on data`);
    const message = printable([`${kind.title} cannot run these operators:`, ...obstacles].join("\n  "));
    this.needsCpu = obstacles.length > 0;
    this.#reasons = this.needsCpu ? [reasonFor(kind, "unsupported", message)] : [];
    this.#segments = segments;
    if (segments.length > 0) this.device = { name: kind.name, work };
  }

  reasons(): Reason[] {
    return this.#reasons;
  }

  /** Compiles the plan. Call `destroy` even if this fails. */
  async compile(held: CoreModel, device: Device): Promise<void> {
    for (const [segment, commands] of this.#segments.splice(0).entries()) {
      const constant = (index: number) => held.bytesIn(held.call("planConstant", segment, index));
      this.#programs.push(await device.compile(commands, constant));
      if (this.#isDestroyed) this.destroy();
    }
    held.call("forgetPlans");
  }

  /** Computes the stage at which the model has stopped. The core computes the parts between the segments. */
  async compute(model: CoreModel, signal?: AbortSignal): Promise<void> {
    model.call("beginSegments");
    for (const program of this.#programs) {
      const inputs = model.tensorsIn(model.call("nextSegment")).map(({ bytes }) => bytes);
      const outputs = await abortable(program.run(inputs), signal);
      model.fill(
        model.call("segmentOutputs"),
        outputs.map((output) => new Uint8Array(output)),
      );
    }
    model.call("nextSegment");
  }

  destroy(): void {
    this.#isDestroyed = true;
    for (const program of this.#programs) program.destroy();
  }
}
