// What the commands share in finding and loading a model.
import { loadModel, type Model, type Placement, type Signature, type SourceOptions } from "#tensorlane";
import { noSignature, quoted } from "../../errors.js";
import { MAX_THREADS } from "../../util/rules.js";
import { at } from "../../util/values.js";
import { internals } from "../shared/internals.js";
import { choice, text, texts, type Values, whole } from "./arguments.js";
import { badUsage } from "./failure.js";
import { progress, warn } from "./terminal.js";

export const MODEL_OPTIONS = {
  signature: text("NAME", "The entry point to run. Default: the first"),
  backend: choice(["wasm", "reference"], "Default: wasm. The reference is slow and plain"),
  threads: whole(1, MAX_THREADS, "For wasm. Default: the number of cores, up to 4"),
  resize: texts("NAME=SIZES", "Replaces an input's declared shape, as in image=1,-1,-1,3. It may be repeated"),
};

export const WITH_PROGRESS: SourceOptions = {
  onProgress({ loaded, total }) {
    const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);
    if (loaded === total) progress("Loading the model");
    else progress("Downloading the model", `${megabytes(loaded)}${total ? ` of ${megabytes(total)}` : ""} MB`);
  },
};

export function splitOperands([source, ...rest]: readonly string[]): [source: string, rest: string[]] {
  if (!source) throw badUsage("The model is missing: give the path or URL of a .tflite, .onnx or .circle file");
  return [source, rest];
}

/** Reads a model's files once, for a command that hands them to several calls. */
export async function readModel(
  source: string,
): Promise<{ bytes: Uint8Array; externalData: Record<string, Uint8Array> }> {
  const { bytes, names, external } = await internals().fetchWhole(source, WITH_PROGRESS);
  return { bytes, externalData: Object.fromEntries(names.map((name, index) => [name, at(external, index)])) };
}

/** Gives the option `shapes` for the values of `--resize`. */
export function shapesOf(resize: readonly string[] = []): Record<string, number[]> {
  const entries = resize.map((value) => {
    const [, name, sizes] = /^(.*)=((?:-1|\d+)(?:,(?:-1|\d+))*)$/s.exec(value) ?? [];
    if (name === undefined || !sizes)
      throw badUsage(`--resize must be a name and sizes, such as image=1,-1,-1,3, not ${quoted(value)}`);
    return [name, sizes.split(",").map(Number)] as const;
  });
  return Object.fromEntries(entries);
}

export function signatureOf(model: Signature & Pick<Model, "signatures">, name: string | undefined): Signature {
  if (name === undefined) return model;
  if (Object.hasOwn(model.signatures, name)) return model.signatures[name] as Signature;
  throw badUsage(`There is ${noSignature(name, Object.keys(model.signatures))}`);
}

export async function withModel<T>(
  source: string,
  { backend = "wasm", threads, resize }: Values<typeof MODEL_OPTIONS>,
  use: (model: Model) => Promise<T>,
): Promise<T> {
  const model = await loadModel(source, { backend, threads, shapes: shapesOf(resize), ...WITH_PROGRESS });
  try {
    for (const { message } of model.placement.reasons) warn(message);
    return await use(model);
  } finally {
    await model.dispose();
  }
}

export function placementText({ backend, threads }: Placement): string {
  return `${backend}, ${threads} thread${threads === 1 ? "" : "s"}`;
}
