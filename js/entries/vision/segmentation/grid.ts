// Works out where the rows, columns and channels of an image-shaped output are.
import type { DType } from "../../../types.js";
import { badInput, badOption } from "../../shared/errors.js";
import type { Size } from "../limits.js";
import { describeOutput } from "../task.js";
import type { Grid } from "./expand.js";
import type { SegmentOptions } from "./types.js";

export interface Hints {
  layout?: SegmentOptions["outputLayout"];
  /** These two decide only between readings that are both possible. */
  channels?: number | undefined;
  channelsFirst?: boolean;
}

type Reading = Omit<Grid, "values">;

/** A map has the proportions of the input, but for the rounding of its sizes. */
function covers({ width, height }: Size, input: Size): boolean {
  return (
    Math.min(width, height) > 1 &&
    Math.abs(width * input.height - height * input.width) <= Math.max(input.width, input.height)
  );
}

function readingsOf(shape: readonly number[]): Reading[] {
  if (shape.length < 2 || shape.length > 4 || (shape.length === 4 && shape[0] !== 1)) return [];
  const [first, middle, last] = [1, ...shape].slice(-3) as [number, number, number];
  return [
    { channelsFirst: false, height: first, width: middle, channels: last },
    { channelsFirst: true, channels: first, height: middle, width: last },
  ];
}

export function gridOf(
  caller: string,
  output: { name: string; dtype: DType; shape: number[]; data: Float32Array },
  input: Size,
  { layout, channels, channelsFirst }: Hints,
): Grid {
  const described = describeOutput(caller, output.name, output);
  const all = output.data.length > 0 ? readingsOf(output.shape) : [];
  let readings = all.filter((each) => covers(each, input));
  // A map of one channel is the same in both layouts.
  if (layout && !readings.some((each) => each.channels === 1))
    readings = all.filter((each) => each.channelsFirst === (layout === "nchw"));
  const preferences = [
    (each: Reading) => each.channels === channels,
    (each: Reading) => each.width === input.width && each.height === input.height,
    (each: Reading) => each.channelsFirst === channelsFirst,
  ];
  for (const isPreferred of preferences) if (readings.some(isPreferred)) readings = readings.filter(isPreferred);
  const [reading, rival] = readings;
  if (rival)
    throw badOption(`${described}, so its classes may come last or first. Pass outputLayout: "nhwc" or "nchw"`);
  if (reading) return { ...reading, values: output.data };
  throw badInput(`${described}, which is not a map of the input's ${input.width} by ${input.height} pixels`);
}
