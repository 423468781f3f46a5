// What the tasks share in finding their way around a model. `caller` is the task's name, for messages.
import { noSignature, quoted } from "../../errors.js";
import { fromHalf, isHalf } from "../../tensor/halves.js";
import type { Model, Signature, Tensor, TensorInfo } from "../../types.js";
import { bestFirst } from "../../util/ranking.js";
import { at, describeValue } from "../../util/values.js";
import { badInput, badOption } from "./errors.js";

export const namesOf = (infos: readonly TensorInfo[]): string => quoted(...infos.map(({ name }) => name)) || "nothing";

export function signatureOf(caller: string, model: Model, name: string | undefined): Signature {
  if (typeof (Object(model) as Partial<Model>).run !== "function") {
    throw badInput(`${caller}: the first argument must be a loaded model, not ${describeValue(model)}`);
  }
  if (name === undefined) return model;
  const { signatures } = model;
  if (Object.hasOwn(signatures, name)) return signatures[name] as Signature;
  throw badOption(`${caller}: there is ${noSignature(name, Object.keys(signatures))}`);
}

export function onlyInput(caller: string, { inputs }: Signature, noun: string): TensorInfo {
  if (inputs.length === 1) return at(inputs, 0);
  throw badInput(`${caller}: the model must take one ${noun}, but it takes ${namesOf(inputs)}`);
}

/** Finds the output of scores: the one with this name, or else the only one. */
export function scoreOutput(caller: string, { outputs }: Signature, name: string | undefined): TensorInfo {
  const [output, rival] = outputs.filter((each) => name === undefined || each.name === name);
  if (output && !rival) return output;
  const problem =
    name === undefined ? 'the option "output" must name the scores' : `there is no output ${quoted(name)}`;
  throw badOption(`${caller}: ${problem}. The model gives ${namesOf(outputs)}`);
}

/** Gives a tensor's elements, unless they are not real numbers. */
export function realsOf({ dtype, data }: Tensor): number[] | undefined {
  if (isHalf(dtype)) return Array.from(data as Uint16Array, (bits) => fromHalf(dtype, bits));
  return /^(float|u?int)/.test(dtype) ? Array.from(data as ArrayLike<number | bigint>, Number) : undefined;
}

interface RankOptions {
  top?: number | undefined;
  minScore?: number | undefined;
  labels?: readonly string[] | undefined;
}

/** Gives the best classes of a list of calibrated scores, best first. */
export function bestClasses(
  caller: string,
  scores: readonly number[],
  output: TensorInfo,
  { top = 5, minScore = output.minScore, labels }: RankOptions,
): { index: number; label?: string; score: number }[] {
  // The counts must match, because a list that lacks the background class would misname every other class.
  const names = labels ?? output.labels;
  if (names && names.length !== scores.length) {
    const counts = `${names.length} labels for ${scores.length} classes`;
    throw badOption(
      `${caller}: ${labels ? `there are ${counts}` : `the model has ${counts}. Give the option "labels"`}`,
    );
  }
  return bestFirst(scores, minScore)
    .slice(0, top)
    .map((index) => ({ index, ...(names && { label: at(names, index) }), score: at(scores, index) }));
}
