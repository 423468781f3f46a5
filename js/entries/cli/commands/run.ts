import type { Tensor, TensorInfo } from "#tensorlane";
import { quoted } from "../../../errors.js";
import { typeText } from "../../../tensor/dtypes.js";
import { flag, real, text, texts, whole } from "../arguments.js";
import type { Command, Result } from "../command.js";
import { elementsOf } from "../elements.js";
import { badUsage } from "../failure.js";
import { gatherInputs, INPUT_HELP, INPUT_OPTIONS } from "../inputs/gather.js";
import { MODEL_OPTIONS, signatureOf, splitOperands, withModel } from "../model.js";
import { type Output, type Ranking, rankingLines, rankOutputs, readLabels } from "../outputs/ranking.js";
import { saveOutputs } from "../outputs/save.js";
import { summaryLines } from "../outputs/summary.js";
import { progress } from "../terminal.js";
import { shown } from "../text.js";

const OPTIONS = {
  top: whole(1, Infinity, "Print the N best classes. Default: 5, of an output that has labels"),
  "min-score": real("Leave out classes that score lower. Default: the model's own threshold, if any"),
  labels: text("FILE", "The classes' names, one on each line, instead of the model's own"),
  output: texts("NAME", "Only this output. It may be repeated"),
  save: text("FOLDER", "Write each output there as a .npy file"),
  raw: flag("Give quantized outputs as stored integers, not as real numbers"),
  generate: flag("Make up the inputs that have no file"),
  ...INPUT_OPTIONS,
  ...MODEL_OPTIONS,
};

type Finding = Output & { top: Ranking | undefined; file: string | undefined };

function select(infos: readonly TensorInfo[], names: readonly string[] | undefined): readonly TensorInfo[] {
  const known = infos.map(({ name }) => name);
  const unknown = names?.filter((name) => !known.includes(name)) ?? [];
  if (unknown.length > 0)
    throw badUsage(`There is no output ${quoted(...unknown)}. The model gives ${quoted(...known)}`);
  return infos.filter(({ name }) => names?.includes(name) ?? true);
}

function present(findings: readonly Finding[]): Result {
  const entries = findings.map(({ name, tensor, top, file }) => {
    const { dtype, shape } = tensor;
    return [name, { dtype, shape, top, ...(file ? { file } : { data: elementsOf(tensor) }) }] as const;
  });
  const lines = findings.flatMap(({ name, tensor, top, file }) => [
    shown(`${name}  ${typeText(tensor)}${file ? `  -> ${file}` : ""}`),
    ...(top ? rankingLines(top) : summaryLines(tensor)),
  ]);
  return { json: { outputs: Object.fromEntries(entries) }, lines };
}

export const run: Command<typeof OPTIONS> = {
  summary: "Run a model once, and print its best labels or a summary of its outputs",
  operands: "<model> [input...]",
  details: INPUT_HELP,
  options: OPTIONS,
  async run(operands, options) {
    const [source, files] = splitOperands(operands);
    const labels = options.labels === undefined ? undefined : await readLabels(options.labels);
    const { outputs, task } = await withModel(source, options, async (model) => {
      const signature = signatureOf(model, options.signature);
      const wanted = select(signature.outputs, options.output);
      const { tensors } = await gatherInputs(signature.inputs, files, options);
      progress("Running");
      const results = await model.run(tensors, { signature: options.signature, dequantize: !options.raw });
      return {
        outputs: wanted.map((info): Output => ({ name: info.name, info, tensor: results[info.name] as Tensor })),
        task: model.metadata?.task,
      };
    });
    const rankings = rankOutputs(outputs, { top: options.top, minScore: options["min-score"], labels, task });
    const paths = options.save === undefined ? [] : await saveOutputs(options.save, outputs);
    return present(outputs.map((output, index) => ({ ...output, top: rankings[index], file: paths[index] })));
  },
};
