import { type BackendReport, diagnose as diagnoseModel, inspectModel, type Report } from "#tensorlane";
import { quoted } from "../../../errors.js";
import { publicPart } from "../../../util/redact.js";
import type { Command } from "../command.js";
import { Failure, type FailureCode } from "../failure.js";
import { gatherInputs, INPUT_HELP, INPUT_OPTIONS, sourceRows } from "../inputs/gather.js";
import { MODEL_OPTIONS, placementText, readModel, shapesOf, signatureOf, splitOperands } from "../model.js";
import { progress } from "../terminal.js";
import { millisecondsText, numberText, section, shown } from "../text.js";
import { version } from "../version.js";

const OPTIONS = {
  ...INPUT_OPTIONS,
  signature: MODEL_OPTIONS.signature,
  threads: MODEL_OPTIONS.threads,
  resize: MODEL_OPTIONS.resize,
};

const MOST_OPERATORS_SHOWN = 10;

const valueText = (value: number | string) => (typeof value === "string" ? value : numberText(value));

function capabilityRows({ capabilities: { webnn, webgpu, wasm } }: Report): string[][] {
  const features = Object.entries({ SIMD: wasm.simd, "relaxed SIMD": wasm.relaxedSimd, threads: wasm.threads });
  return [
    ["WebNN", webnn.available ? "available" : (webnn.reason ?? "not available")],
    ["WebGPU", webgpu.available ? "available" : (webgpu.reason ?? "not available")],
    ["wasm", features.map(([name, isThere]) => `${isThere ? "" : "no "}${name}`).join(", ")],
  ];
}

function verdictOn({ error, firstDeparture }: BackendReport): string {
  if (error) return `failed [${error.code}]: ${error.message}`;
  if (!firstDeparture) return "every operator agrees with the reference";
  const { operator, tensor, index, actual, expected } = firstDeparture;
  const values = `${valueText(actual)}, not ${valueText(expected)}`;
  return `${operator} departs from the reference: element ${index} of ${quoted(tensor)} is ${values}`;
}

function backendLines(report: BackendReport): string[] {
  const { backend, placement, milliseconds, differences = {}, operators = [] } = report;
  const slowest = operators.toSorted((a, b) => b.milliseconds - a.milliseconds).slice(0, MOST_OPERATORS_SHOWN);
  return [
    ...section(`On ${placement ? placementText(placement) : backend}`, [
      [verdictOn(report)],
      ...(milliseconds === undefined ? [] : [[`a run takes ${millisecondsText(milliseconds)}`]]),
      ...(placement?.reasons ?? []).map(({ message }) => [message]),
    ]),
    ...section(
      "Largest difference from the reference, in stored values",
      Object.entries(differences).map(([name, difference]) => [name, valueText(difference)]),
    ),
    ...section(
      `Slowest of ${operators.length} operator(s), each run by itself`,
      slowest.map((each) => [millisecondsText(each.milliseconds), each.operator]),
    ),
  ];
}

function failureOf({ backends }: Report): FailureCode | undefined {
  if (backends.some(({ error }) => error)) return "backend-failed";
  return backends.some(({ firstDeparture }) => firstDeparture) ? "backends-differ" : undefined;
}

export const diagnose: Command<typeof OPTIONS> = {
  summary: "Check each operator against the reference backend, and time it",
  operands: "<model> [input...]",
  details: `${INPUT_HELP} Those without a file are generated.\nWith --json, it is a report to attach to a bug.`,
  options: OPTIONS,
  async run(operands, options) {
    const [source, files] = splitOperands(operands);
    const { signature, threads } = options;
    const shapes = shapesOf(options.resize);
    const { bytes, externalData } = await readModel(source);
    const info = await inspectModel(bytes, { shapes, externalData });
    if (info.problem) throw new Failure(info.problem.code, info.problem.message);
    const inputs = await gatherInputs(signatureOf(info, signature).inputs, files, { ...options, generate: true });
    progress("Comparing each operator with the reference");
    const report = await diagnoseModel(bytes, inputs.tensors, { signature, threads, shapes, externalData });

    const host = {
      tensorlane: version(),
      node: process.versions.node,
      platform: `${process.platform} ${process.arch}`,
    };
    const lines = [
      shown(publicPart(source)),
      ...section("Host", [...Object.entries(host), ...capabilityRows(report)]),
      ...section("Inputs", sourceRows(inputs)),
      ...report.backends.flatMap(backendLines),
    ];
    return { json: { host, inputs: inputs.sources, ...report }, lines, failure: failureOf(report) };
  },
};
