import { inspectModel, type Metadata, type ModelInfo, type Signature, type TensorInfo } from "#tensorlane";
import { quoted } from "../../../errors.js";
import { typeText } from "../../../tensor/dtypes.js";
import { publicPart } from "../../../util/redact.js";
import { at } from "../../../util/values.js";
import type { Command } from "../command.js";
import { badUsage } from "../failure.js";
import { MODEL_OPTIONS, shapesOf, splitOperands, WITH_PROGRESS } from "../model.js";
import { numberText, section, shown } from "../text.js";

const OPTIONS = { resize: MODEL_OPTIONS.resize };

/** A property may hold a whole list of labels, or a vocabulary. */
const LONGEST_PROPERTY = 100;

const listText = (values: readonly number[]) => values.map((value) => numberText(value)).join();

const sizesOf = (files: Metadata["files"]) =>
  Object.fromEntries(Object.entries(files).map(([name, { length }]) => [name, length]));

function notesOn(info: TensorInfo): string {
  const { metadataName, axisNames, quantization, normalization, labels, calibration, minScore } = info;
  const notes = metadataName ? [quoted(metadataName)] : [];
  if (axisNames) notes.push(`axes ${axisNames.map((name) => name ?? "_").join(", ")}`);
  if (quantization) {
    const { scales, zeroPoints, axis } = quantization;
    if (scales.length > 1) notes.push(`${scales.length} scales along axis ${axis}`);
    else notes.push(`scale ${listText(scales)}, zero point ${at(zeroPoints, 0)}`);
  }
  if (normalization) notes.push(`mean ${listText(normalization.mean)}, std ${listText(normalization.std)}`);
  if (info.sampleRate) notes.push(`${info.sampleRate} Hz`);
  if (labels)
    notes.push(`${labels.length} labels: ${quoted(...labels.slice(0, 3))}${labels.length > 3 ? ", ..." : ""}`);
  if (calibration) notes.push(`calibrated (${calibration.transformation})`);
  if (minScore !== undefined) notes.push(`least score ${numberText(minScore)}`);
  return notes.join("; ");
}

function signatureLines({ inputs, outputs }: Signature, suffix: string): string[] {
  const rows = (infos: readonly TensorInfo[]) => infos.map((info) => [info.name, typeText(info), notesOn(info)]);
  return [...section(`Inputs${suffix}`, rows(inputs)), ...section(`Outputs${suffix}`, rows(outputs))];
}

function metadataLines({ files, custom, properties = {}, ...fields }: Metadata): string[] {
  const sizes = Object.entries({ ...custom, ...files }).map(([name, { length }]) => [name, `${length} bytes`]);
  const others = Object.entries(properties)
    .filter(([key, value]) => (fields as Record<string, string>)[key] !== value)
    .map(([key, value]) => [key, value.length > LONGEST_PROPERTY ? `${value.slice(0, LONGEST_PROPERTY)}...` : value]);
  return [...section("Metadata", [...Object.entries(fields), ...others]), ...section("Files", sizes)];
}

function describe(source: string, info: ModelInfo): string[] {
  const { signatures, metadata, operators, problem } = info;
  const named = Object.entries(signatures).flatMap(([name, each]) => signatureLines(each, ` of ${quoted(name)}`));
  const rows = operators.map(({ name, count, supported }) => [name, String(count), supported ? "" : "not supported"]);
  return [
    shown(publicPart(source)),
    ...(metadata ? metadataLines(metadata) : []),
    ...(named.length > 0 ? named : signatureLines(info, "")),
    ...section("Operators", rows),
    ...(problem
      ? section(
          `It cannot run [${problem.code}]`,
          problem.message.split("\n").map((line) => [line]),
        )
      : []),
  ];
}

export const inspect: Command<typeof OPTIONS> = {
  summary: "Describe a model's inputs, outputs, metadata and operators",
  operands: "<model>",
  details: "It also describes a model that cannot run. It then says why, and exits with the code that run would.",
  options: OPTIONS,
  async run(operands, { resize }) {
    const [source, rest] = splitOperands(operands);
    if (rest.length > 0) throw badUsage(`inspect takes one model, and not also ${quoted(...rest)}`);
    const info = await inspectModel(source, { shapes: shapesOf(resize), ...WITH_PROGRESS });
    const { files = {}, custom } = info.metadata ?? {};
    const metadata = info.metadata && { ...info.metadata, files: sizesOf(files), custom: custom && sizesOf(custom) };
    return { json: { ...info, metadata }, lines: describe(source, info), failure: info.problem?.code };
  },
};
