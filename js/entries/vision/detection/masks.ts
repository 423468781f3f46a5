// Makes the mask of one object, as a YOLO that segments defines it: a weighted sum of prototypes, cut to the box.
import type { ImageRun } from "../run.js";
import { expandClasses, type Grid, stepsOf } from "../segmentation/expand.js";
import type { Box, Detection } from "./types.js";

export function combinePrototypes(prototypes: Grid, coefficientOf: (index: number) => number): Grid {
  const { values, width, height, channels } = prototypes;
  const steps = stepsOf(prototypes);
  const sums = new Float32Array(width * height);
  for (let channel = 0; channel < channels; channel++) {
    const coefficient = coefficientOf(channel);
    for (let cell = 0, place = channel * steps.channel; cell < sums.length; cell++, place += steps.cell) {
      sums[cell] = (sums[cell] as number) + coefficient * (values[place] as number);
    }
  }
  return { ...prototypes, values: sums, channels: 1 };
}

export function maskIn(box: Box, logits: Grid, { transform, input }: ImageRun): NonNullable<Detection["mask"]> {
  const [x, y] = [Math.floor(box.x), Math.floor(box.y)];
  // The sum of a corner and a size may be rounded up past the image's edge.
  const [width, height] = [Math.ceil(box.x + box.width - 1e-6) - x, Math.ceil(box.y + box.height - 1e-6) - y];
  const { scaleX, scaleY, offsetX, offsetY } = transform;
  const moved = { scaleX, scaleY, offsetX: offsetX + x * scaleX, offsetY: offsetY + y * scaleY };
  return { x, y, width, height, data: expandClasses(logits, { width, height, input, transform: moved }, 0) };
}
