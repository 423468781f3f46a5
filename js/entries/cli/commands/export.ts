import { stat } from "node:fs/promises";
import { inspectModel } from "#tensorlane";
import { checkTosa, exportTosa } from "#tosa";
import { quoted } from "../../../errors.js";
import { publicPart } from "../../../util/redact.js";
import { flag, text, type Values } from "../arguments.js";
import type { Command, Result } from "../command.js";
import { badUsage } from "../failure.js";
import { assignShapes } from "../inputs/assign.js";
import { INPUT_OPTIONS } from "../inputs/gather.js";
import { readModel, signatureOf, splitOperands } from "../model.js";
import { saveWhole } from "../outputs/save.js";
import { section, shown } from "../text.js";

const OPTIONS = {
  check: flag("List what stands in the way, and write nothing"),
  signature: text("NAME", "The entry point to export. Default: the first"),
  shape: INPUT_OPTIONS.shape,
};

async function isSameFile(first: string, second: string): Promise<boolean> {
  const [a, b] = await Promise.all([first, second].map((path) => stat(path, { bigint: true }).catch(() => undefined)));
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}

/** Gives the arguments of `exportTosa` and `checkTosa`. */
async function argumentsFor(
  source: string,
  { signature, shape }: Values<typeof OPTIONS>,
): Promise<Parameters<typeof exportTosa>> {
  const { bytes, externalData } = await readModel(source);
  if (!shape) return [bytes, { signature, externalData }];
  const { inputs } = signatureOf(await inspectModel(bytes, { externalData }), signature);
  const shapes = Array.from(assignShapes(inputs, shape), ([{ name }, sizes]) => [name, sizes] as const);
  return [bytes, { signature, externalData, shapes: Object.fromEntries(shapes) }];
}

async function check(source: string, values: Values<typeof OPTIONS>): Promise<Result> {
  const obstacles = await checkTosa(...(await argumentsFor(source, values)));
  if (obstacles.length === 0) return { json: { obstacles }, lines: [shown(`${publicPart(source)} can be exported`)] };
  const rows = obstacles.map(({ operator, reason }) => [operator, reason]);
  const lines = section(`${publicPart(source)} cannot be exported`, rows).slice(1);
  return { json: { obstacles }, lines, failure: "unsupported-operator" };
}

export const exportCommand: Command<typeof OPTIONS> = {
  summary: "Write a model as a TOSA 1.0 file",
  operands: "<model> <file>",
  details: "If anything stands in the way, it lists all of that and writes no file.",
  options: OPTIONS,
  async run(operands, values) {
    const [source, [file, ...rest]] = splitOperands(operands);
    if (rest.length > 0) throw badUsage(`export takes a model and a file to write, and not also ${quoted(...rest)}`);
    if (values.check) return check(source, values);
    if (!file || file === "-") throw badUsage("Give the path of the file to write, as in model.tosa, or pass --check");
    if (await isSameFile(source, file)) throw badUsage(`${quoted(file)} is the model itself`);
    const bytes = await exportTosa(...(await argumentsFor(source, values)));
    await saveWhole(file, bytes);
    return { json: { file, bytes: bytes.length }, lines: [shown(`TOSA 1.0, ${bytes.length} bytes  -> ${file}`)] };
  },
};
