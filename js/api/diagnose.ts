import { DEVICES } from "../devices/index.js";
import { TensorlaneError } from "../errors.js";
import { findSignature } from "../execution/description.js";
import { Session } from "../execution/session.js";
import type { WholeModel } from "../io/external.js";
import { type CheckedInput, checkInputs, copyInput } from "../tensor/inputs.js";
import type { BackendReport, Departure, DiagnoseOptions, Inputs, ModelSource, Report, Tensor } from "../types.js";
import { abortable } from "../util/abort.js";
import { pacer } from "../util/pacer.js";
import { at } from "../util/values.js";
import { CoreModel } from "../wasm/core-model.js";
import { loadCore } from "../wasm/instance.js";
import { DONE, YIELD } from "../wasm/types.js";
import { fetchWhole } from "./load.js";
import { checkOptions, copyOptions, DIAGNOSE_RULES } from "./options.js";
import { probeCapabilities } from "./probe.js";

/** An operator is repeated for this long, since a page's clock is coarse. */
const LEAST_MILLISECONDS = 1;

interface Sample {
  signature: number;
  inputs: readonly CheckedInput[];
  expected: readonly Tensor[];
  signal: AbortSignal | undefined;
}

const plain = (value: number | string): number | string => (Number.isFinite(value) ? value : String(value));

function largestDifference({ data }: Tensor, expected: Tensor): number {
  let largest = data.length === expected.data.length ? 0 : Infinity;
  for (let index = 0; index < data.length; index++) {
    const [found, wanted] = [data[index], expected.data[index]];
    if (!Object.is(found, wanted)) largest = Math.max(largest, Math.abs(Number(found) - Number(wanted)));
  }
  return largest;
}

async function measureWhole(
  session: Session,
  backend: BackendReport["backend"],
  { signature, inputs, expected, signal }: Sample,
): Promise<Partial<BackendReport>> {
  const outputs = await session.run(signature, inputs, signal);
  session.reset();
  const start = performance.now();
  await session.run(signature, inputs, signal);
  const milliseconds = performance.now() - start;
  const names = at(session.description.signatures, signature).outputs.map(({ name }) => name);
  const differences = names.map(
    (name, index) => [name, plain(largestDifference(at(outputs, index), at(expected, index)))] as const,
  );
  return {
    placement: session.placement,
    ...Object.fromEntries(DEVICES.map(({ name }) => [`${name}Share`, name === backend ? session.deviceShare : 0])),
    milliseconds,
    differences: Object.fromEntries(differences),
  };
}

/** Each operator gets what this backend made of the ones before it, so an error does not spread to those after. */
async function measureOperators(
  session: Session,
  backend: BackendReport["backend"],
  { signature, inputs, signal }: Sample,
): Promise<Partial<BackendReport>> {
  const { model, engine } = session;
  const pace = pacer(signal);
  const operators: BackendReport["operators"] = [];
  let firstDeparture: Departure | null = null;

  /** Gives the name of the backend that did it. */
  async function compute(stage: number): Promise<string> {
    const placed = await engine.computeStage(model, stage, signal);
    if (!placed?.device) model.call("computeStage");
    return placed?.device?.name ?? (placed ? "wasm" : backend);
  }

  async function nextStage(): Promise<number> {
    for (;;) {
      await pace();
      const step = model.call("step", 0, true);
      if (step !== YIELD) return step;
    }
  }

  session.reset();
  model.call("goStepwise");
  model.begin(signature, inputs);
  let stage = await nextStage();
  while (stage !== DONE) {
    const { label: operator, isEmpty, interpreted } = model.describeStage();
    const computedBy = await compute(stage);
    const departure: Omit<Departure, "operator"> | null = firstDeparture ? null : model.compareStage("reference");
    if (departure)
      firstDeparture = { ...departure, operator, actual: plain(departure.actual), expected: plain(departure.expected) };

    const start = performance.now();
    let repeats = 0;
    while (!isEmpty && performance.now() - start < LEAST_MILLISECONDS) {
      await compute(stage);
      repeats++;
    }
    const computed = performance.now();
    stage = await nextStage();
    // An interpreted operator does its work on the way to the next stage.
    const milliseconds = ((interpreted ? performance.now() : computed) - start) / Math.max(repeats, 1);
    if (!isEmpty || interpreted) operators.push({ operator, backend: computedBy, milliseconds });
  }
  return { operators, firstDeparture };
}

async function withSession<T>(
  { bytes, external }: WholeModel,
  options: DiagnoseOptions,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await Session.open(CoreModel.withFile(await loadCore(), [bytes], external), options, {
    keepsFile: true,
  });
  try {
    return await use(session);
  } finally {
    session.dispose();
  }
}

async function examine(
  files: WholeModel,
  options: DiagnoseOptions,
  backend: BackendReport["backend"],
  sample: Sample,
): Promise<BackendReport> {
  const report: BackendReport = { backend };
  try {
    await withSession(files, { ...options, backend }, async (session) => {
      Object.assign(report, await measureWhole(session, backend, sample));
      Object.assign(report, await measureOperators(session, backend, sample));
    });
  } catch (error) {
    if (!(error instanceof TensorlaneError)) throw error;
    report.error = { code: error.code, message: error.message };
  }
  return report;
}

async function investigate(source: ModelSource, inputs: Inputs, options: DiagnoseOptions): Promise<Report> {
  const files = await fetchWhole(source, options);
  const sample = await withSession(files, { backend: "reference", shapes: options.shapes }, async (session) => {
    const signature = findSignature("diagnose", session.description, options.signature);
    const checked = checkInputs(at(session.description.signatures, signature).inputs, inputs).map(copyInput);
    return { signature, inputs: checked, expected: await session.run(signature, checked), signal: options.signal };
  });
  const capabilities = await probeCapabilities(options);
  const { backend = "auto" } = options;
  const devices = DEVICES.map(({ name }) => name).filter(
    (name) => capabilities[name].available || (name === "webnn" && options.webnn),
  );
  const backends: BackendReport[] = [];
  for (const each of backend === "auto" ? [...devices, "wasm" as const] : [backend]) {
    backends.push(await examine(files, options, each, sample));
  }
  return { capabilities, backends };
}

/**
 * Runs a model on each backend that there is, or on the one that the options name, and on the reference.
 * The report has the times of its operators, and the first at which a backend departs from the reference.
 */
export async function diagnose(source: ModelSource, inputs: Inputs, options: DiagnoseOptions = {}): Promise<Report> {
  checkOptions("diagnose", options, DIAGNOSE_RULES);
  options.signal?.throwIfAborted();
  return abortable(investigate(source, inputs, copyOptions(options)), options.signal);
}
