// A classifier whose metadata calibrates its scores, which are the six values of an image of two pixels.
import { withFiles } from "./archive.js";
import { modelMetadata, Op, writeModel } from "./tflite.js";

export const PIXELS = { data: Uint8Array.of(0, 51, 102, 255, 153, 204, 255, 255), width: 1, height: 2 };

/** The third class has no numbers. The fourth scores below its least, and the fifth exactly that. */
export const SIGMOIDS = "0.9,0.02,1\n1,-1.5,0.25\n\n0.8,2,0,0.7\n0.7, 1e0, -0.5, 0.8\n0.6,0.05,-1";

/** Gives the file. `sigmoids` is the text of the calibration's file, or null to leave that out. */
export function calibrated({ transformation = 0, minScore, sigmoids = SIGMOIDS, type = {} } = {}) {
  const calibration = { file: "calibration.csv", transformation, defaultScore: 0.3125 };
  const input = { name: "image", mean: [0], std: [255] };
  const model = writeModel({
    tensors: [
      { name: "x", shape: [1, 2, 1, 3], ...type },
      { name: "shape", dtype: "int32", shape: [2], data: Int32Array.of(1, 6) },
      { name: "y", shape: [1, 6], ...type },
    ],
    inputs: [0],
    outputs: [2],
    operators: [{ op: Op.RESHAPE, inputs: [0, 1], outputs: [2] }],
    metadata: modelMetadata("Calibrated", input, { name: "scores", labels: "labels.txt", calibration, minScore }),
  });
  return withFiles(model, [
    ["labels.txt", "a\nb\nc\nd\ne\nf"],
    ...(sigmoids === null ? [] : [["calibration.csv", sigmoids]]),
  ]);
}
