import type { Detection } from "#vision";
import { numberText, table } from "../text.js";

export function detectionLines(detections: readonly Detection[]): string[] {
  if (detections.length === 0) return ["Nothing reaches the least score"];
  const rows = detections.map(({ score, index, label = "", box }) => [
    numberText(score, 4),
    `#${index}`,
    label,
    ...[box.x, box.y, box.width, box.height].map((pixels) => String(Math.round(pixels))),
  ]);
  return table([["score", "class", "", "x", "y", "width", "height"], ...rows]).map((line) => line.slice(2));
}
