// Checks that a landmarker's models are of its kind, and finds out how each takes an image.
import { elementCount, typeText } from "../../tensor/dtypes.js";
import type { Model, TensorInfo } from "../../types.js";
import { badModel } from "../shared/errors.js";
import { preparationOf } from "../vision/preparation.js";
import type { Preparation, SamplingOptions } from "../vision/sampling/sample.js";
import type { ImageOptions } from "../vision/types.js";
import { BLENDSHAPES, INPUT_SHAPE } from "./blendshapes.js";
import { fitsDetector } from "./detector.js";
import type { Setup } from "./job.js";
import { WITH_IRISES } from "./kinds/face.js";
import { KINDS } from "./kinds/index.js";
import type { LandmarkKind } from "./types.js";

function mismatch(role: string, wanted: string, { inputs, outputs }: Model): Error {
  const listOf = (infos: readonly TensorInfo[]) => infos.slice(0, 8).map(typeText).join(", ") || "nothing";
  return badModel(
    `loadLandmarker: ${role} must be ${wanted}, but it takes ${listOf(inputs)} and gives ${listOf(outputs)}`,
  );
}

/** An output whose size is not fixed, or that gives no float32 numbers, matches no model. */
function sizesOf({ outputs }: Model): number[] {
  return outputs.map(({ dtype, shape, quantization }) =>
    shape && !shape.includes(-1) && (dtype === "float32" || quantization) ? elementCount(shape) : NaN,
  );
}

/** Gives nothing unless the model takes one square image in colour. `rangeAt` serves if its metadata has no normalization. */
function inputOf(
  { inputs }: Model,
  rangeAt: (side: number) => ImageOptions["range"],
  options: ImageOptions & SamplingOptions,
): Preparation | undefined {
  const [info, other] = inputs;
  const [batch, first = 0, side = 0, last] = info?.shape?.length === 4 ? info.shape : [];
  const isImage =
    Math.abs(batch ?? 0) === 1 && side > 4 && ((first === side && last === 3) || (first === 3 && last === side));
  const range = info?.normalization ? undefined : rangeAt(side);
  if (!info || other || !isImage || !(range ?? info.normalization)) return undefined;
  // MediaPipe does not filter an image as it shrinks it.
  return preparationOf(info, { ...options, smooth: false, range });
}

export interface Models {
  landmarks: Model;
  detector: Model;
  blendshapes?: Model | undefined;
}

export function inspect(name: LandmarkKind, models: Models): Pick<Setup, "landmarks" | "detector"> & { count: number } {
  const kind = KINDS[name];
  const detector = inputOf(models.detector, (side) => kind.detector.ranges[side], { fit: "letterbox" });
  if (!detector || !fitsDetector(sizesOf(models.detector), detector.layout, kind.detector))
    throw mismatch("the detector", `one of MediaPipe's for ${kind.plural}`, models.detector);
  const landmarks = inputOf(models.landmarks, () => [0, 1], { repeatsEdge: true });
  const count = kind.countFor(sizesOf(models.landmarks));
  if (!landmarks || !count)
    throw mismatch("the model of landmarks", `one of MediaPipe's for ${kind.plural}`, models.landmarks);

  const { blendshapes } = models;
  if (blendshapes) {
    const [wanted, taken] = [
      typeText({ dtype: "float32", shape: INPUT_SHAPE }),
      blendshapes.inputs.map(typeText).join(),
    ];
    if (taken !== wanted || sizesOf(blendshapes)[0] !== BLENDSHAPES.length)
      throw mismatch("the model of blendshapes", "MediaPipe's", blendshapes);
    if (count !== WITH_IRISES)
      throw badModel(
        `loadLandmarker: blendshapes need the ${WITH_IRISES} landmarks of a face with its irises, not ${count}`,
      );
  }
  return { landmarks, detector, count };
}
