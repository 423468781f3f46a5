import type { InferenceSession, InferenceSessionHandler, Tensor } from "onnxruntime-common";
import type { LoadedModel } from "../../api/model.js";
import { quoted } from "../../errors.js";
import { matches } from "../../tensor/dtypes.js";
import type { Model, TensorInfo } from "../../types.js";
import { PROFILE, RUN_KEEPING, STATISTICS } from "../../util/internals-key.js";
import { MOST_BUSY_MS, nextTask } from "../../util/pacer.js";
import { at } from "../../util/values.js";
import { badInput, unsupported } from "../shared/errors.js";
import { keptIn, toLazyTensor } from "./kept.js";
import type { Overrides } from "./options.js";
import { fillTensor, hasTensorType, toInput, toTensor } from "./tensors.js";

type InnerModel = Model & Pick<LoadedModel, typeof RUN_KEEPING | typeof STATISTICS | typeof PROFILE>;
type Metadata = InferenceSession.TensorValueMetadata;

/** A free size is its axis's name, or the size that overrides it. onnxruntime gives an unknown rank as an empty shape. */
function metadataOf({ name, dtype, shape, axisNames }: TensorInfo, overrides: Overrides): Metadata {
  if (!hasTensorType(dtype))
    throw unsupported(`${quoted(name)} is ${dtype}, which onnxruntime's Tensor cannot hold. Use loadModel`);
  const sizes = shape?.map((size, axis) => {
    const axisName = axisNames?.[axis] ?? "";
    return size < 0 ? (overrides.get(axisName) ?? axisName) : size;
  });
  return { name, isTensor: true, type: dtype, shape: sizes ?? [] };
}

/** Refuses a size that differs from its override. The model checks everything else. */
function checkSizes({ name, type, shape }: Metadata, dims: readonly number[]): void {
  const pattern = shape.map((size) => (typeof size === "string" ? -1 : size));
  if (pattern.length === 0 || matches(pattern, dims)) return;
  throw badInput(
    `The input ${quoted(name)} is ${type}[${pattern.join()}], so it cannot have the shape [${dims.join()}]`,
  );
}

/** The backend's half of an `InferenceSession`, which has already resolved the overloads of `run`. */
export class SessionHandler implements InferenceSessionHandler {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly Metadata[];
  readonly outputMetadata: readonly Metadata[];
  readonly #model: InnerModel;
  /** The time that runs have taken since one last let other tasks in. */
  #busyMs = 0;

  constructor(model: Model, overrides: Overrides) {
    this.#model = model as InnerModel;
    this.inputNames = model.inputs.map(({ name }) => name);
    this.outputNames = model.outputs.map(({ name }) => name);
    this.inputMetadata = model.inputs.map((info) => metadataOf(info, overrides));
    this.outputMetadata = model.outputs.map((info) => metadataOf(info, overrides));
  }

  async run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.NullableOnnxValueMapType,
    { terminate }: InferenceSession.RunOptions,
  ): Promise<Record<string, Tensor>> {
    const signal = terminate ? AbortSignal.abort() : undefined;
    const start = performance.now();
    const outputs = await this.#model[RUN_KEEPING](this.#inputsOf(feeds), signal);
    const tensors = Object.values(feeds);
    const results = new Map(
      outputs.map((output, index) => [
        at(this.outputNames, index),
        "store" in output ? toLazyTensor(output, tensors) : toTensor(output),
      ]),
    );
    try {
      await this.#pace(performance.now() - start);
      return Object.fromEntries(
        Object.entries(fetches).map(([name, given]) => {
          const result = results.get(name) as Tensor;
          if (given) return [name, fillTensor(name, given, result)];
          results.delete(name);
          return [name, result];
        }),
      );
    } finally {
      for (const unwanted of results.values()) unwanted.dispose();
    }
  }

  /** These two are for the project's own tests and benchmarks. */
  [STATISTICS](): unknown {
    return this.#model[STATISTICS]();
  }

  [PROFILE](goesOn: boolean): unknown {
    return this.#model[PROFILE](goesOn);
  }

  dispose(): Promise<void> {
    return this.#model.dispose();
  }

  startProfiling(): void {
    // There is no profiler to start: `diagnose` times operators.
  }

  endProfiling(): void {
    // There is no profile to write.
  }

  /** A loop of runs awaits only promises, so without this no click, timer or signal could stop it. */
  async #pace(milliseconds: number): Promise<void> {
    this.#busyMs += milliseconds;
    if (this.#busyMs < MOST_BUSY_MS) return;
    this.#busyMs = 0;
    await nextTask();
  }

  #inputsOf(feeds: InferenceSession.FeedsType): unknown[] {
    const unknown = Object.keys(feeds).filter((name) => !this.inputNames.includes(name));
    if (unknown.length > 0)
      throw badInput(`There is no input ${quoted(...unknown)}. The model takes ${quoted(...this.inputNames)}`);
    return this.#model.inputs.map((info, index) => {
      const input = keptIn(feeds[info.name]) ?? toInput(info, feeds[info.name]);
      checkSizes(at(this.inputMetadata, index), input.shape);
      return input;
    });
  }
}
