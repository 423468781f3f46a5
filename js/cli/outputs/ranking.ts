// Finds the best classes in outputs that hold scores.
import type { Classification } from "#vision";
import { typeText } from "../../dtypes.js";
import { quoted } from "../../errors.js";
import { bestFirst } from "../../ranking.js";
import { linesOf } from "../../text.js";
import type { Tensor } from "../../types.js";
import { at } from "../../values.js";
import { elementsOf } from "../elements.js";
import { badUsage } from "../failure.js";
import { readInputFile, textOf } from "../files.js";
import { warn } from "../terminal.js";
import { numberText, table } from "../text.js";

export interface Output {
  name: string;
  tensor: Tensor;
  labels: readonly string[] | undefined;
}

/** The best classes of each row of scores, best first. */
export type Ranking = Classification[][];

const MOST_ROWS_SHOWN = 10;

/** One for each line. An empty one in the middle keeps its place. */
export async function readLabels(path: string): Promise<string[]> {
  return linesOf(textOf(await readInputFile(path)).trimEnd());
}

/** The number of classes, if the tensor may be rows of scores. The first of several axes is a batch, not classes. */
function classCount({ dtype, shape }: Tensor): number | undefined {
  const isReal = (size: number) => size !== 1;
  if (!/float|int/.test(dtype) || shape.filter(isReal).length > 2 || shape.includes(0)) return undefined;
  return shape.slice(shape.length > 1 ? 1 : 0).findLast(isReal) ?? 1;
}

/** A detector's labels name the values of an output, of which there may happen to be as many. */
function mayHoldIndices({ dtype, data }: Tensor, labelCount: number): boolean {
  const isIndex = (value: number) => Number.isInteger(value) && value >= 0 && value < labelCount;
  return /^(float|int)(32|64)$/.test(dtype) && Array.from(data as ArrayLike<unknown>, Number).every(isIndex);
}

function rank(tensor: Tensor, classes: number, top: number, labels: Output["labels"]): Ranking {
  const all = Array.from(elementsOf(tensor), Number);
  return Array.from({ length: all.length / classes }, (_row, row) => {
    const scores = all.slice(row * classes, (row + 1) * classes);
    const order = bestFirst(scores).slice(0, top);
    return order.map((index) => ({ index, ...(labels && { label: at(labels, index) }), score: at(scores, index) }));
  });
}

/**
 * Ranks each output that has a label for every class, and under `top` any that may hold scores. Labels of another
 * number are never used: a list that lacks the background class would name every other one wrongly.
 */
export function rankOutputs(
  outputs: readonly Output[],
  top: number | undefined,
  given: Output["labels"],
): (Ranking | undefined)[] {
  const rankings = outputs.map(({ name, tensor, labels: own }) => {
    const classes = classCount(tensor);
    const labels = given ?? own;
    if (classes === undefined) return undefined;
    if (labels && outputs.length > 1 && mayHoldIndices(tensor, labels.length)) return undefined;
    if (labels?.length === classes) return rank(tensor, classes, top ?? 5, labels);
    if (given) return undefined;
    if (own && outputs.length === 1) {
      warn(`The model's ${own.length} labels are not used, as the output ${quoted(name)} is ${typeText(tensor)}`);
    }
    return top === undefined ? undefined : rank(tensor, classes, top, undefined);
  });
  if ((given ?? top) !== undefined && !rankings.some(Boolean)) {
    const found = outputs.map(({ name, tensor }) => `${quoted(name)} ${typeText(tensor)}`).join(", ");
    const problem = given
      ? `--labels has ${given.length} lines, and needs as many scores`
      : "--top needs rows of scores";
    throw badUsage(`${problem}, but the model gives ${found}`);
  }
  return rankings;
}

export function rankingLines(ranking: Ranking): string[] {
  const rows = ranking.slice(0, MOST_ROWS_SHOWN).flatMap((classes, row) =>
    classes.map(({ index, label = "", score }, place) => {
      const lead = ranking.length > 1 ? [place === 0 ? `row ${row}` : ""] : [];
      return [...lead, numberText(score, 4), `#${index}`, label];
    }),
  );
  const hidden = ranking.length - MOST_ROWS_SHOWN;
  return [...table(rows), ...(hidden > 0 ? [`  ... and ${hidden} more rows, which --json prints`] : [])];
}
