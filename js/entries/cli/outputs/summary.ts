// Says in a line or two what a tensor holds.
import { itemsPerElement } from "../../../tensor/dtypes.js";
import type { Tensor } from "../../../types.js";
import { at } from "../../../util/values.js";
import { type Element, elementsOf } from "../elements.js";
import { numberText, table } from "../text.js";

const MOST_SHOWN = 12;

const elementText = (element: Element) => (typeof element === "string" ? JSON.stringify(element) : numberText(element));

function statisticsText(numbers: ArrayLike<number | bigint>): string {
  let [least, most]: [number | bigint, number | bigint] = [Infinity, -Infinity];
  let [sum, count] = [0, 0];
  for (let index = 0; index < numbers.length; index++) {
    const value = at(numbers, index);
    if (Number.isNaN(value)) continue;
    if (value < least) least = value;
    if (value > most) most = value;
    sum += Number(value);
    count++;
  }
  if (count === 0) return "all NaN";
  const apart = count < numbers.length ? `, apart from ${numbers.length - count} NaN` : "";
  return `min ${numberText(least)}, max ${numberText(most)}, mean ${numberText(sum / count)}${apart}`;
}

export function summaryLines(tensor: Tensor): string[] {
  const elements = elementsOf(tensor);
  const first = Array.from({ length: Math.min(elements.length, MOST_SHOWN) }, (_item, index) => at(elements, index));
  const isWhole = first.length === elements.length;
  const rows = [[`[${first.map(elementText).join(", ")}${isWhole ? "" : ", ..."}]`]];
  if (!isWhole && tensor.dtype !== "string" && itemsPerElement(tensor.dtype) === 1) {
    rows.push([statisticsText(elements as ArrayLike<number | bigint>)]);
  }
  return table(rows);
}
