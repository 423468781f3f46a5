// Runs a model once, on a file for each of its inputs.
import { type Tensor, TensorlaneError } from "#tensorlane";
import { detect } from "#vision";
import type { Result } from "../command.js";
import { badUsageForFile } from "../failure.js";
import { asFile, type InputFile } from "../files.js";
import { formatOf } from "../formats/detect.js";
import { gatherInputs, refuseIdleOptions } from "../inputs/gather.js";
import { imageOptionsOf } from "../inputs/image.js";
import { detectionLines } from "../outputs/boxes.js";
import { rankOutputs, requireRanking } from "../outputs/ranking.js";
import { progress } from "../terminal.js";
import { type Findings, type Setup, WINDOW_OPTIONS } from "./options.js";

/** Gives nothing unless the model is a detector that `detect` can read with no further options. */
async function readBoxes({ model, values, ranking }: Setup, image: InputFile): Promise<Result | undefined> {
  refuseIdleOptions(new Set(["image"]), values);
  const { top, minScore: threshold, labels } = ranking;
  const options = { ...imageOptionsOf(values), top, threshold, labels, signature: values.signature };
  try {
    const detections = await detect(model, asFile(image), options);
    return { json: { detections }, lines: detectionLines(detections) };
  } catch (error) {
    if (!(error instanceof TensorlaneError) || !error.code.startsWith("invalid-")) throw error;
    // Labels that do not fit a detector might fit its row of scores, and would misname its boxes.
    if (labels && error.code === "invalid-option" && /\d labels\b/.test(error.message)) throw error;
    return undefined;
  }
}

/** `only` is the file of a model that has one input, which has been read already. */
export async function runOnce(setup: Setup, operands: readonly string[], only?: InputFile): Promise<Findings> {
  const { model, signature, wanted, values, ranking } = setup;
  const idle = Object.keys(WINDOW_OPTIONS).find((name) => name in values);
  if (idle) throw badUsageForFile(`--${idle} applies to a WAV file that is the model's only input`);
  const mayHaveBoxes = only && formatOf(only) === "image" && !values.raw && !values.output && !values.shape;
  const reading = mayHaveBoxes ? await readBoxes(setup, only) : undefined;
  if (reading && !setup.needsOutputs) return { outputs: [], rankings: [], reading };
  if (mayHaveBoxes) await model.reset();

  // A detector's outputs need a run of their own, since `detect` prepares the image as the model's family does.
  const { tensors } = await gatherInputs(signature.inputs, operands, values, only && (() => only));
  progress("Running");
  const results = await model.run(tensors, { signature: values.signature, dequantize: !values.raw });
  const outputs = wanted.map((info) => ({ name: info.name, info, tensor: results[info.name] as Tensor }));
  // A detector's labels are those of its boxes, and name no row of scores.
  const rankings =
    reading && !ranking.top ? [] : rankOutputs(outputs, reading ? { ...ranking, labels: undefined } : ranking);
  if (!reading) requireRanking(outputs, rankings, ranking);
  return { outputs, rankings, reading };
}
