// Stretches a model's map over an image. These are pure functions of plain data, so they can run in any thread.
import type { Size } from "../limits.js";
import type { ImageTransform } from "../types.js";

/** A map that covers the model's input. */
export interface Grid extends Size {
  readonly values: Float32Array;
  readonly channels: number;
  readonly channelsFirst: boolean;
}

/** An image's size, the size of the model's input, and where the image lies in that. */
export interface View extends Size {
  readonly input: Size;
  readonly transform: ImageTransform;
}

/** The pixels from `start` to before `end` lie between the centres of two cells. */
interface Span {
  start: number;
  end: number;
  before: number;
  after: number;
}

/** Pixels that the model did not see are in no span. `weights` has how near each pixel is to the later of its cells. */
interface Axis {
  spans: Span[];
  weights: Float32Array;
}

/** How far apart in the values two neighbouring cells are, and two channels of one cell. */
export function stepsOf({ width, height, channels, channelsFirst }: Grid): { cell: number; channel: number } {
  return channelsFirst ? { cell: 1, channel: width * height } : { cell: channels, channel: 1 };
}

/** `scale` and `offset` take a place in the image to a fraction of the input. */
function axisOf(pixels: number, cells: number, scale: number, offset: number, isNearest: boolean): Axis {
  const spans: Span[] = [];
  const weights = new Float32Array(pixels);
  let span: Span | undefined;
  for (let pixel = 0; pixel < pixels; pixel++) {
    const place = ((pixel + 0.5) * scale + offset) * cells;
    if (place < 0 || place > cells) continue;
    const centred = Math.min(Math.max(place - (isNearest ? 0 : 0.5), 0), cells - 1);
    const before = Math.floor(centred);
    if (span?.before !== before) {
      span = { start: pixel, end: pixel, before, after: isNearest ? before : Math.min(before + 1, cells - 1) };
      spans.push(span);
    }
    span.end++;
    weights[pixel] = isNearest ? 0 : centred - before;
  }
  return { spans, weights };
}

function axesOf(
  grid: Grid,
  { width, height, input, transform }: View,
  isNearest: boolean,
): [columns: Axis, rows: Axis] {
  return [
    axisOf(width, grid.width, transform.scaleX / input.width, transform.offsetX / input.width, isNearest),
    axisOf(height, grid.height, transform.scaleY / input.height, transform.offsetY / input.height, isNearest),
  ];
}

function classesOfCells(grid: Grid, threshold: number | undefined): Uint8Array {
  const { values, channels } = grid;
  if (channels === 1 && threshold === undefined) return new Uint8Array(values);
  const classes = new Uint8Array(grid.width * grid.height);
  if (channels === 1) {
    const least = threshold as number;
    for (let cell = 0; cell < classes.length; cell++) classes[cell] = (values[cell] as number) > least ? 1 : 0;
    return classes;
  }
  const { cell: cellStep, channel: step } = stepsOf(grid);
  for (let cell = 0; cell < classes.length; cell++) {
    let best = -Infinity;
    for (let channel = 0, place = cell * cellStep; channel < channels; channel++, place += step) {
      if ((values[place] as number) > best) {
        best = values[place] as number;
        classes[cell] = channel;
      }
    }
  }
  return classes;
}

/**
 * Gives each pixel's class: the channel whose interpolated value is the highest. One channel gives 1 where that is
 * above `threshold`, or with no threshold it holds classes, of which a pixel takes the nearest.
 */
export function expandClasses(grid: Grid, view: View, threshold?: number): Uint8Array {
  const { values, channels } = grid;
  const { width } = view;
  const cells = classesOfCells(grid, threshold);
  const [columns, rows] = axesOf(grid, view, channels === 1 && threshold === undefined);
  const steps = stepsOf(grid);
  const classes = new Uint8Array(width * view.height);
  const floor = channels === 1 ? (threshold as number) : -Infinity;
  const firstClass = channels === 1 ? 1 : 0;
  const bests = new Float64Array(width);

  function interpolate(row: Span, column: Span): void {
    const upper = row.before * grid.width * steps.cell;
    const lower = row.after * grid.width * steps.cell;
    for (let y = row.start; y < row.end; y++) {
      const down = rows.weights[y] as number;
      for (let x = column.start; x < column.end; x++) bests[x] = floor;
      for (let channel = 0; channel < channels; channel++) {
        const before = column.before * steps.cell + channel * steps.channel;
        const after = column.after * steps.cell + channel * steps.channel;
        const left = (values[upper + before] as number) * (1 - down) + (values[lower + before] as number) * down;
        const right = (values[upper + after] as number) * (1 - down) + (values[lower + after] as number) * down;
        for (let x = column.start; x < column.end; x++) {
          const value = left + (right - left) * (columns.weights[x] as number);
          if (value > (bests[x] as number)) {
            bests[x] = value;
            classes[y * width + x] = firstClass + channel;
          }
        }
      }
    }
  }

  for (const row of rows.spans) {
    const [upper, lower, line] = [row.before * grid.width, row.after * grid.width, row.start * width];
    // A class that leads at four corners leads everywhere between them, so only the edges of shapes are interpolated.
    const edges: Span[] = [];
    let [run, runStart] = [0, 0];
    for (const column of columns.spans) {
      let found = cells[upper + column.before] as number;
      if (
        found !== cells[upper + column.after] ||
        found !== cells[lower + column.before] ||
        found !== cells[lower + column.after]
      ) {
        edges.push(column);
        found = 0;
      }
      if (found === run) continue;
      if (run > 0) classes.fill(run, line + runStart, line + column.start);
      run = found;
      runStart = column.start;
    }
    if (run > 0) classes.fill(run, line + runStart, line + (columns.spans.at(-1) as Span).end);
    for (let y = row.start + 1; y < row.end; y++) classes.copyWithin(y * width, line, line + width);
    for (const column of edges) interpolate(row, column);
  }
  return classes;
}

/** Interpolates a grid of one channel. */
export function expandScores(grid: Grid, view: View, isNearest = false): Float32Array {
  const { values } = grid;
  const [columns, rows] = axesOf(grid, view, isNearest);
  const scores = new Float32Array(view.width * view.height);
  for (const row of rows.spans) {
    const [upper, lower] = [row.before * grid.width, row.after * grid.width];
    for (let y = row.start; y < row.end; y++) {
      const down = rows.weights[y] as number;
      const line = y * view.width;
      for (const { start, end, before, after } of columns.spans) {
        const left = (values[upper + before] as number) * (1 - down) + (values[lower + before] as number) * down;
        const right = (values[upper + after] as number) * (1 - down) + (values[lower + after] as number) * down;
        for (let x = start; x < end; x++) scores[line + x] = left + (right - left) * (columns.weights[x] as number);
      }
    }
  }
  return scores;
}
