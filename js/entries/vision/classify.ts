import { noSignature, quoted } from "../../errors.js";
import { typeText } from "../../tensor/dtypes.js";
import { fromHalf, isHalf } from "../../tensor/halves.js";
import type { Model, Signature, Tensor, TensorInfo } from "../../types.js";
import { bestFirst } from "../../util/ranking.js";
import { at, describeValue } from "../../util/values.js";
import { badInput, badOption } from "../shared/errors.js";
import { calibrate } from "./calibration.js";
import { checkImageOptions, CLASSIFY_RULES } from "./options.js";
import { runOnImage } from "./run.js";
import type { Classification, ClassifyOptions, ImageSource } from "./types.js";

const namesOf = (infos: readonly TensorInfo[]) => quoted(...infos.map(({ name }) => name));

function signatureOf(model: Model, name: string | undefined): Signature {
  if (typeof (Object(model) as Partial<Model>).run !== "function") {
    throw badInput(`classify: the first argument must be a loaded model, not ${describeValue(model)}`);
  }
  if (name === undefined) return model;
  const { signatures } = model;
  if (Object.hasOwn(signatures, name)) return signatures[name] as Signature;
  throw badOption(`classify: there is ${noSignature(name, Object.keys(signatures))}`);
}

function outputOf({ outputs }: Signature, name: string | undefined): TensorInfo {
  const [output, rival] = outputs.filter((each) => name === undefined || each.name === name);
  if (output && !rival) return output;
  const problem =
    name === undefined ? 'the option "output" must name the scores' : `there is no output ${quoted(name)}`;
  throw badOption(`classify: ${problem}. The model gives ${namesOf(outputs) || "nothing"}`);
}

function scoresOf(name: string, { dtype, shape, data }: Tensor): number[] {
  // The first of several axes is the batch.
  const isList = shape.length <= 1 || (shape[0] === 1 && shape.filter((size) => size !== 1).length <= 1);
  if (isHalf(dtype) && isList) return Array.from(data as Uint16Array, (bits) => fromHalf(dtype, bits));
  if (/^(float(32|64)|u?int\d+)$/.test(dtype) && isList) {
    return Array.from(data as ArrayLike<number | bigint>, Number);
  }
  throw badInput(
    `classify: the output ${quoted(name)} is ${typeText({ dtype, shape })}, which is not a list of scores for one image`,
  );
}

/** Runs an image classifier, and gives its best classes, best first. */
export async function classify(
  model: Model,
  image: ImageSource,
  options: ClassifyOptions = {},
): Promise<Classification[]> {
  checkImageOptions("classify", options, CLASSIFY_RULES);
  const { top = 5, minScore, signature, output: outputName, labels, signal, ...imageOptions } = options;
  const entry = signatureOf(model, signature);
  if (entry.inputs.length !== 1) {
    throw badInput(`classify: the model must take one image, but it takes ${namesOf(entry.inputs) || "nothing"}`);
  }
  const output = outputOf(entry, outputName);

  const { outputs } = await runOnImage(model, image, at(entry.inputs, 0), { ...imageOptions, signature, signal });
  const scores = calibrate(scoresOf(output.name, outputs[output.name] as Tensor), output);
  // The counts must match, because a list that lacks the background class would misname every other class.
  const names = labels ?? output.labels;
  if (names && names.length !== scores.length) {
    const counts = `${names.length} labels for ${scores.length} classes`;
    throw badOption(
      `classify: ${labels ? `there are ${counts}` : `the model has ${counts}. Give the option "labels"`}`,
    );
  }
  return bestFirst(scores, minScore ?? output.minScore)
    .slice(0, top)
    .map((index) => {
      const label = names?.[index];
      return { index, ...(label !== undefined && { label }), score: at(scores, index) };
    });
}
