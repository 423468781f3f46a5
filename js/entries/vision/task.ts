// What the tasks on one image or sound share: finding their input and output, and reading numbers and labels.
import { noSignature, quoted } from "../../errors.js";
import { typeText } from "../../tensor/dtypes.js";
import { fromHalf, isHalf } from "../../tensor/halves.js";
import type { DType, Model, Signature, Tensor, TensorInfo } from "../../types.js";
import { bestFirst } from "../../util/ranking.js";
import { at, describeValue } from "../../util/values.js";
import { badInput, badOption } from "../shared/errors.js";
import type { Classification, ClassifyOptions } from "./types.js";

const namesOf = (infos: readonly TensorInfo[]) => quoted(...infos.map(({ name }) => name)) || "nothing";

/** Finds a signature that takes one input. */
export function signatureOf(caller: string, model: Model, name: string | undefined, noun = "image"): Signature {
  if (typeof (Object(model) as Partial<Model>).run !== "function") {
    throw badInput(`${caller}: the first argument must be a loaded model, not ${describeValue(model)}`);
  }
  const { signatures } = model;
  if (name !== undefined && !Object.hasOwn(signatures, name)) {
    throw badOption(`${caller}: there is ${noSignature(name, Object.keys(signatures))}`);
  }
  const signature = name === undefined ? model : (signatures[name] as Signature);
  if (signature.inputs.length === 1) return signature;
  throw badInput(`${caller}: the model must take one ${noun}, but it takes ${namesOf(signature.inputs)}`);
}

/** Finds the output with this name, or the only one. `role` says what it holds. */
export function outputOf(
  caller: string,
  { outputs }: Signature,
  name: string | undefined,
  role = "scores",
): TensorInfo {
  const [output, rival] = outputs.filter((each) => name === undefined || each.name === name);
  if (output && !rival) return output;
  const problem =
    name === undefined ? `the option "output" must name the ${role}` : `there is no output ${quoted(name)}`;
  throw badOption(`${caller}: ${problem}. The model gives ${namesOf(outputs)}`);
}

/**
 * Gives the labels of the options, or else the model's. There must be one for each class, because a list that lacks
 * the background would misname every other class.
 */
export function labelsFor(
  caller: string,
  count: number,
  given: readonly string[] | undefined,
  own: readonly string[] | undefined,
): readonly string[] | undefined {
  const labels = given ?? own;
  if (!labels || labels.length === count) return labels;
  const counts = `${labels.length} labels for ${count} classes`;
  throw badOption(`${caller}: ${given ? `there are ${counts}` : `the model has ${counts}. Give the option "labels"`}`);
}

/** Gives the best classes of calibrated scores, best first. The options come before what the output says. */
export function bestClasses(
  caller: string,
  scores: readonly number[],
  output: Pick<ClassifyOptions, "minScore" | "labels">,
  { top = 5, minScore = output.minScore, labels }: Pick<ClassifyOptions, "top" | "minScore" | "labels">,
): Classification[] {
  const names = labelsFor(caller, scores.length, labels, output.labels);
  return bestFirst(scores, minScore)
    .slice(0, top)
    .map((index) => ({ index, ...(names && { label: at(names, index) }), score: at(scores, index) }));
}

/** The start of a message, as in `detect: the output "boxes" is float32[1,10,4]`. */
export function describeOutput(caller: string, name: string, type: Pick<TensorInfo, "dtype" | "shape">): string {
  return `${caller}: the output ${quoted(name)} is ${typeText(type)}`;
}

/** The value of every 16-bit float, by its type. A YOLO gives too many to work each one out. */
const halves: Partial<Record<DType, Float32Array>> = {};

/** Gives an output's numbers, without a copy if they are float32. */
export function floatsOf(caller: string, name: string, tensor: Tensor): Float32Array {
  const { dtype, data } = tensor;
  if (dtype === "float32") return data;
  if (/^(string|complex)/.test(dtype)) throw badInput(`${describeOutput(caller, name, tensor)}, not real numbers`);
  if (!isHalf(dtype) && !dtype.endsWith("int64")) return new Float32Array(data as ArrayLike<number>);
  const floats = new Float32Array(data.length);
  if (isHalf(dtype)) {
    const table = (halves[dtype] ??= new Float32Array(2 ** 16).map((_value, bits) => fromHalf(dtype, bits)));
    for (let index = 0; index < floats.length; index++) floats[index] = table[data[index] as number] as number;
  } else {
    // Reading each number's two words is several times as fast as making a BigInt of it.
    const { buffer, byteOffset } = data as BigInt64Array;
    const words = new Int32Array(buffer, byteOffset, 2 * floats.length);
    for (let index = 0; index < floats.length; index++) {
      floats[index] = (words[2 * index + 1] as number) * 2 ** 32 + ((words[2 * index] as number) >>> 0);
    }
  }
  return floats;
}

export const sigmoid = (logit: number) => 1 / (1 + Math.exp(-logit));
