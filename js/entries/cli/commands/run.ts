import { join } from "node:path";
import type { TensorInfo } from "#tensorlane";
import { quoted } from "../../../errors.js";
import { typeText } from "../../../tensor/dtypes.js";
import type { Command, Result } from "../command.js";
import { eachFile, MANY_HELP } from "../each-file.js";
import { elementsOf } from "../elements.js";
import { badUsage } from "../failure.js";
import { readInputFile } from "../files.js";
import { formatOf } from "../formats/detect.js";
import { assignPaths } from "../inputs/assign.js";
import { ARRAYS, IMAGES, SOUNDS } from "../inputs/folders.js";
import { INPUT_HELP } from "../inputs/gather.js";
import { signatureOf, splitOperands, withModel } from "../model.js";
import { rankingLines, readLabels } from "../outputs/ranking.js";
import { saveOutputs } from "../outputs/save.js";
import { summaryLines } from "../outputs/summary.js";
import { runOnce } from "../run/once.js";
import { type Findings, RUN_OPTIONS, type Setup } from "../run/options.js";
import { runOnSound } from "../run/sound.js";
import { shown } from "../text.js";

function select(infos: readonly TensorInfo[], names: readonly string[] | undefined): readonly TensorInfo[] {
  const known = infos.map(({ name }) => name);
  const unknown = names?.filter((name) => !known.includes(name)) ?? [];
  if (unknown.length > 0)
    throw badUsage(`There is no output ${quoted(...unknown)}. The model gives ${quoted(...known)}`);
  return infos.filter(({ name }) => names?.includes(name) ?? true);
}

async function present(
  { outputs, rankings, reading }: Findings,
  folder: string | undefined,
  isKept?: (path: string) => boolean,
): Promise<Result> {
  const files = folder === undefined ? [] : await saveOutputs(folder, outputs, isKept);
  const found = outputs.map((output, index) => ({ ...output, top: rankings[index], file: files[index] }));
  const entries = found.map(({ name, tensor, top, file }) => {
    const { dtype, shape } = tensor;
    return [name, { dtype, shape, top, ...(file ? { file } : { data: elementsOf(tensor) }) }] as const;
  });
  const told = reading?.lines ?? [];
  const lines = found.flatMap(({ name, tensor, top, file }) => {
    const heading = shown(`${name}  ${typeText(tensor)}${file ? `  -> ${file}` : ""}`);
    if (told.length > 0) return file ? [heading] : [];
    return [heading, ...(top ? rankingLines(top) : summaryLines(tensor))];
  });
  return { json: { outputs: Object.fromEntries(entries), ...reading?.json }, lines: [...lines, ...told] };
}

/** A sound needs a single row, perhaps in a batch. */
const mayBeImage = ({ shape }: TensorInfo) => (shape?.slice(1).filter((size) => size !== 1).length ?? 0) > 1;

async function runOnFile(setup: Setup, input: TensorInfo, path: string): Promise<Findings> {
  const file = await readInputFile(path);
  return formatOf(file) === "sound" ? runOnSound(setup, file) : runOnce(setup, [`${input.name}=${path}`], file);
}

export const run: Command<typeof RUN_OPTIONS> = {
  summary: "Run a model, and print its best labels, its boxes or a summary of its outputs",
  operands: "<model> [input...]",
  details: `${INPUT_HELP}\nA model with one input runs over a whole sound, and on each of many files.\n${MANY_HELP}`,
  options: RUN_OPTIONS,
  async run(operands, values, list, asJson) {
    const [source, files] = splitOperands(operands);
    const { top, "min-score": minScore, save } = values;
    const labels = await readLabels(values.labels);
    return withModel(source, values, async (model) => {
      const signature = signatureOf(model, values.signature);
      const ranking = { top, minScore, labels, task: model.metadata?.task };
      const wanted = select(signature.outputs, values.output);
      const setup = { model, signature, wanted, values, ranking, needsOutputs: asJson || save !== undefined };
      const [input, second] = signature.inputs;
      if (!input || second || files.length === 0) return present(await runOnce(setup, files), save);

      const paths = files.flatMap((operand) => [...assignPaths([input], [operand]).values()]);
      const kinds = [mayBeImage(input) ? IMAGES : SOUNDS, ARRAYS];
      return eachFile(model, { operands: paths, kinds, results: save }, list, async (turn) => {
        const findings = await runOnFile(setup, input, turn.path);
        if (!turn.isOneOfMany) return present(findings, save);
        const folderOf = (stem: string) => join(save ?? "", stem);
        return present(
          findings,
          save && folderOf(turn.claimStem((stem) => turn.isInput(folderOf(stem)))),
          turn.isInput,
        );
      });
    });
  },
};
