// Finds the best classes in outputs that hold scores.
import { dequantize } from "#tensorlane";
import { calibrate, type Classification } from "#vision";
import { quoted } from "../../../errors.js";
import { typeText } from "../../../tensor/dtypes.js";
import type { Tensor, TensorInfo } from "../../../types.js";
import { bestFirst } from "../../../util/ranking.js";
import { linesOf } from "../../../util/text.js";
import { at } from "../../../util/values.js";
import { elementsOf } from "../elements.js";
import { badUsage } from "../failure.js";
import { readInputFile, textOf } from "../files.js";
import { warn } from "../terminal.js";
import { numberText, table } from "../text.js";

export interface Output {
  name: string;
  tensor: Tensor;
  info: TensorInfo;
}

type Labels = TensorInfo["labels"];

export interface RankOptions {
  top: number | undefined;
  minScore: number | undefined;
  /** Labels to use instead of the model's own. */
  labels: Labels;
  /** What the metadata says that the model does. */
  task: string | undefined;
}

/** The best classes of each row of scores, best first. */
export type Ranking = Classification[][];

const MOST_ROWS_SHOWN = 10;

/** Reads one label from each line. An empty line in the middle keeps its place. */
export async function readLabels(path: string | undefined): Promise<string[] | undefined> {
  return path === undefined ? undefined : linesOf(textOf(await readInputFile(path)).trimEnd());
}

/** The number of classes, if the tensor may be rows of scores. The first of several axes is a batch, not classes. */
function classCount({ dtype, shape }: Tensor): number | undefined {
  const isReal = (size: number) => size !== 1;
  if (!/float|int/.test(dtype) || shape.filter(isReal).length > 2 || shape.includes(0)) return undefined;
  return shape.slice(shape.length > 1 ? 1 : 0).findLast(isReal) ?? 1;
}

/**
 * A detector's labels name the values of an output of class indices, whose length may happen to equal the number of
 * labels.
 */
function mayHoldIndices({ dtype, data }: Tensor, labelCount: number): boolean {
  const isIndex = (value: number) => Number.isInteger(value) && value >= 0 && value < labelCount;
  return /^(float|int)(32|64)$/.test(dtype) && Array.from(data as ArrayLike<unknown>, Number).every(isIndex);
}

const isBoxes = ({ shape }: Tensor, count: number) => shape.join() === `1,${count},4`;

/** Undoes `--raw`. */
export function realTensorOf({ tensor, info }: Output): Tensor {
  if (!info.quantization || !/^u?int(8|16)$/.test(tensor.dtype)) return tensor;
  const { shape, data } = tensor as Tensor<"int8">;
  return { dtype: "float32", shape, data: dequantize(data, { ...info, shape }) };
}

/** A calibration and a threshold apply to real numbers, even where the stored integers are printed. */
function scoresOf(output: Output, least: number | undefined): number[] {
  const needsReals = (output.info.calibration ?? least) !== undefined;
  return Array.from(elementsOf(needsReals ? realTensorOf(output) : output.tensor), Number);
}

function rank(output: Output, classes: number, { top = 5, minScore }: RankOptions, labels: Labels): Ranking {
  const least = minScore ?? output.info.minScore;
  const all = scoresOf(output, least);
  return Array.from({ length: all.length / classes }, (_row, row) => {
    const scores = calibrate(all.slice(row * classes, (row + 1) * classes), output.info);
    const order = bestFirst(scores, least).slice(0, top);
    return order.map((index) => ({ index, ...(labels && { label: at(labels, index) }), score: at(scores, index) }));
  });
}

/**
 * Ranks each output that has a label for every class, and with `top` any output that may hold scores. A list of labels
 * of the wrong length is never used, because one that lacks the background class would misname every other class.
 */
export function rankOutputs(outputs: readonly Output[], options: RankOptions): (Ranking | undefined)[] {
  const { top, labels: given, task = "classify" } = options;
  return outputs.map((output) => {
    const { name, tensor, info } = output;
    const classes = classCount(tensor);
    // A detector's rows hold boxes, and may happen to be as long as its list of classes.
    const own = task === "classify" ? info.labels : undefined;
    const labels = given ?? own;
    if (classes === undefined) return undefined;
    if (labels && outputs.length > 1 && mayHoldIndices(tensor, labels.length)) return undefined;
    if (labels?.length === classes) return rank(output, classes, options, labels);
    if (given) return undefined;
    if (own && outputs.length === 1) {
      warn(`The model's ${own.length} labels are not used, as the output ${quoted(name)} is ${typeText(tensor)}`);
    }
    // A detector's calibration depends on the class of each box, so its scores are not a row of classes.
    const isOfBoxes = info.calibration && outputs.some((other) => other !== output && isBoxes(other.tensor, classes));
    return top === undefined || isOfBoxes ? undefined : rank(output, classes, options, undefined);
  });
}

/** Refuses `--labels` and `--top` if they had no effect. */
export function requireRanking(outputs: readonly Output[], rankings: readonly unknown[], options: RankOptions): void {
  const { top, labels } = options;
  if ((labels ?? top) === undefined || rankings.some(Boolean)) return;
  const found = outputs.map(({ name, tensor }) => `${quoted(name)} ${typeText(tensor)}`).join(", ");
  const problem = labels
    ? `--labels has ${labels.length} lines, and needs as many scores`
    : "--top needs rows of scores";
  throw badUsage(`${problem}, but the model gives ${found}`);
}

export function rankingLines(ranking: Ranking): string[] {
  if (ranking.every((classes) => classes.length === 0)) return ["  No class reaches the least score"];
  const rows = ranking.slice(0, MOST_ROWS_SHOWN).flatMap((classes, row) =>
    classes.map(({ index, label = "", score }, place) => {
      const lead = ranking.length > 1 ? [place === 0 ? `row ${row}` : ""] : [];
      return [...lead, numberText(score, 4), `#${index}`, label];
    }),
  );
  const hidden = ranking.length - MOST_ROWS_SHOWN;
  return [...table(rows), ...(hidden > 0 ? [`  ... and ${hidden} more rows, which --json prints`] : [])];
}
