// What the commands `detect` and `segment` share.
import type { Model } from "#tensorlane";
import { kindOf } from "../../util/values.js";
import { choice, numbers, text, type Values } from "./arguments.js";
import type { List, Result } from "./command.js";
import { eachFile, type Turn } from "./each-file.js";
import { badUsage } from "./failure.js";
import { asFile, readInputFile, textOf } from "./files.js";
import { IMAGES } from "./inputs/folders.js";
import { IMAGE_OPTIONS, imageOptionsOf, withFlagsInErrors } from "./inputs/image.js";
import { MODEL_OPTIONS, splitOperands, withModel } from "./model.js";
import { readLabels } from "./outputs/ranking.js";

export const TASK_OPTIONS = {
  labels: text("FILE", "The classes' names, one on each line, instead of the model's own"),
  output: text("NAME", "The output to read, if that is not clear"),
  size: numbers("N|WIDTH,HEIGHT", [1, 2], "The size to run at, if the model's input leaves it free"),
  activation: choice(["none", "sigmoid", "softmax"], "What makes the scores probabilities, if the model does not say"),
  options: text("FILE", "Further options of the library's function, as a JSON object. Flags come first"),
  ...IMAGE_OPTIONS,
  ...MODEL_OPTIONS,
};

/** A task starts what it says about the model with its own name or with the input's, and the rest with the file's. */
const ABOUT_MODEL = /^(detect: |segment: |The input ")/;

async function readOptions(path: string): Promise<object> {
  const file = await readInputFile(path);
  const json = textOf(file);
  try {
    const options: unknown = JSON.parse(json);
    if (kindOf(options) === "Object") return options as object;
  } catch (error) {
    throw badUsage(`${file.name} is not valid JSON: ${(error as Error).message}`);
  }
  throw badUsage(`${file.name} must hold one JSON object of options`);
}

/** Runs a task on each image. `own` has the library's options for the command's own flags. The library checks them all. */
export async function runImageTask(
  operands: readonly string[],
  values: Values<typeof TASK_OPTIONS> & { save?: string },
  own: object,
  list: List,
  task: (model: Model, image: File, options: object, turn: Turn) => Promise<Result>,
): Promise<Result> {
  const [source, images] = splitOperands(operands);
  if (images.length === 0) throw badUsage("The image is missing: give one or more files, or a folder");
  const { output, size, activation, signature } = values;
  const labels = await readLabels(values.labels);
  const flags = { ...imageOptionsOf(values), ...own, labels, output, activation, signature };
  const given = Object.entries<unknown>({ ...flags, size: size?.length === 1 ? size[0] : size });
  const options = {
    ...(values.options !== undefined && (await readOptions(values.options))),
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  };
  const files = { operands: images, kinds: [IMAGES], results: values.save, aboutModel: ABOUT_MODEL };
  return withModel(source, values, (model) =>
    eachFile(model, files, list, async (turn) =>
      withFlagsInErrors(task(model, asFile(await readInputFile(turn.path)), options, turn)),
    ),
  );
}
