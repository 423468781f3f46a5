// Reads the look-up table with which an ICC profile takes a device's colours to XYZ or to Lab.
import { at } from "../../../util/values.js";
import { textOf, viewOf } from "../segments.js";
import { clamped, fixedAt, readCurve, sampledCurve, samplesAt } from "./icc-curves.js";
import { D50, triple } from "./primaries.js";
import type { Curve, Triple } from "./srgb.js";

/** Each number of a colour is from 0 to 1. */
type Step = (colour: readonly number[]) => readonly number[];

function curvesStep(curves: readonly Curve[]): Step {
  return (colour) => curves.map((curve, channel) => curve(clamped(at(colour, channel))));
}

const pointCount = (sizes: readonly number[]) => sizes.reduce((count, size) => count * size, 1);

/** Interpolates between the corners of the cell that a colour is in. Each point of the grid has three samples. */
function gridStep(bytes: Uint8Array, offset: number, sizes: readonly number[], sampleSize: number): Step {
  const samples = samplesAt(bytes, offset, 3 * pointCount(sizes), sampleSize);
  return (colour) => {
    const positions = sizes.map((size, axis) => clamped(at(colour, axis)) * (size - 1));
    let [first, second, third] = [0, 0, 0];
    for (let corner = 0; corner < 2 ** sizes.length; corner++) {
      let [point, weight] = [0, 1];
      for (const [axis, position] of positions.entries()) {
        const isHigh = (corner >> axis) & 1;
        point = point * at(sizes, axis) + (isHigh ? Math.ceil(position) : Math.floor(position));
        weight *= isHigh ? position % 1 : 1 - (position % 1);
      }
      first += weight * at(samples, 3 * point);
      second += weight * at(samples, 3 * point + 1);
      third += weight * at(samples, 3 * point + 2);
    }
    return [first, second, third];
  };
}

/** Reads the types "mft1" and "mft2", whose samples have one byte and two. */
function plainSteps(tag: Uint8Array, inputs: number, size: number): Step[] {
  const view = viewOf(tag);
  const [start, before, after] = size === 1 ? [48, 256, 256] : [52, view.getUint16(48), view.getUint16(50)];
  const curves = (offset: number, length: number, count: number) =>
    curvesStep(
      Array.from({ length }, (_item, index) =>
        sampledCurve(samplesAt(tag, offset + index * count * size, count, size)),
      ),
    );
  const sizes = Array<number>(inputs).fill(view.getUint8(10));
  const grid = start + inputs * before * size;
  return [
    curves(start, inputs, before),
    gridStep(tag, grid, sizes, size),
    curves(grid + 3 * pointCount(sizes) * size, 3, after),
  ];
}

/** Reads the type "mAB ". It has an offset for each of five steps, which is 0 for a step that it leaves out. */
function stagedSteps(tag: Uint8Array, inputs: number): Step[] {
  const view = viewOf(tag);
  const curves = (length: number) => (offset: number) =>
    curvesStep(
      Array.from({ length }, () => {
        const { curve, length: taken } = readCurve(tag.subarray(offset));
        offset += 4 * Math.ceil(taken / 4);
        return curve;
      }),
    );
  const grid = (offset: number) =>
    gridStep(tag, offset + 20, [...tag.subarray(offset, offset + inputs)], view.getUint8(offset + 16));
  const matrix = (offset: number): Step => {
    const numbers = Array.from({ length: 12 }, (_item, index) => fixedAt(tag, offset + 4 * index));
    return (colour) =>
      triple((row) =>
        triple((column) => at(numbers, 3 * row + column) * at(colour, column)).reduce(
          (sum, term) => sum + term,
          at(numbers, 9 + row),
        ),
      );
  };
  return [curves(inputs), grid, curves(3), matrix, curves(3)].flatMap((read, index) => {
    const offset = view.getUint32(28 - 4 * index);
    return offset === 0 ? [] : [read(offset)];
  });
}

function labToXyz([lightness, a, b]: Triple): Triple {
  const y = (100 * lightness + 16) / 116;
  const roots = [y + (255 * a - 128) / 500, y, y - (255 * b - 128) / 200] as const;
  return triple((axis) => D50[axis] * (roots[axis] > 6 / 29 ? roots[axis] ** 3 : (roots[axis] - 4 / 29) * (108 / 841)));
}

/** Gives the function from a colour with `inputs` channels to XYZ. Throws a RangeError if the table is damaged. */
export function readTable(tag: Uint8Array, inputs: number, isLab: boolean): (colour: readonly number[]) => Triple {
  const kind = textOf(tag, 0, 4);
  if (!["mft1", "mft2", "mAB "].includes(kind) || tag[8] !== inputs || tag[9] !== 3) throw new RangeError();
  const steps = kind === "mAB " ? stagedSteps(tag, inputs) : plainSteps(tag, inputs, kind === "mft1" ? 1 : 2);
  // XYZ reaches 1 at 0x8000, and the Lab of "mft2" ends at 0xff00.
  const scale = !isLab ? 0xffff / 0x8000 : kind === "mft2" ? 0xffff / 0xff00 : 1;
  return (colour) => {
    const stored = steps.reduce((value, step) => step(value), colour);
    const scaled = triple((axis) => scale * at(stored, axis));
    return isLab ? labToXyz(scaled) : scaled;
  };
}
