// Completes what the core says about a model with the files that are packed with it.
import { unpack } from "./archive.js";
import type { CoreModel } from "./core/core-model.js";
import type { CoreDescription, CoreTensorInfo } from "./core/types.js";
import { noSignature, TensorlaneError } from "./errors.js";
import { linesOf } from "./text.js";
import type { Metadata, Signature, TensorInfo } from "./types.js";

export interface NamedSignature extends Signature {
  /** Null if the file names no signatures. */
  readonly name: string | null;
}

export interface Description {
  /** The first is the default. */
  readonly signatures: readonly NamedSignature[];
  readonly metadata?: Metadata;
  /** Whether a run can depend on those before it. */
  readonly hasState: boolean;
  /** Whether it has subgraphs that a run may call, and so perhaps loops. */
  readonly hasCalls: boolean;
}

/** Over all of a model's tensors. */
const MOST_LABELS = 2 ** 20;

/** One for each line. An empty one in the middle keeps its place, as the later indices depend on that. */
function readLabels(file: Uint8Array, most: number): string[] {
  const text = new TextDecoder().decode(file).trimEnd();
  const labels = text ? linesOf(text, most + 1) : [];
  if (labels.length > most)
    throw new TensorlaneError("limit-exceeded", `The model is over the limit of ${MOST_LABELS} labels`);
  return labels;
}

/** Callers share a description, so it is frozen. */
export function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value) && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

export async function describe(
  model: CoreModel,
  { signatures, metadata, hasState, hasCalls }: CoreDescription,
  bytes: Uint8Array,
): Promise<Description> {
  const hasLabels = signatures.some(({ inputs, outputs }) =>
    [...inputs, ...outputs].some(({ notes }) => notes.labelFile),
  );
  const files = await unpack(bytes, model.listFiles(hasLabels));
  // Tensors that name one file share its labels.
  const lists = new Map<Uint8Array, string[]>();
  let count = 0;
  const labelsIn = (file: Uint8Array) => {
    const labels = lists.get(file) ?? readLabels(file, MOST_LABELS - count);
    if (!lists.has(file)) count += labels.length;
    lists.set(file, labels);
    return labels;
  };
  const complete = ({ notes: { labelFile, ...notes }, ...info }: CoreTensorInfo): TensorInfo => {
    const file = files.get(labelFile ?? "");
    return { ...info, ...notes, ...(file && { labels: labelsIn(file) }) };
  };
  return freeze({
    hasState,
    hasCalls,
    signatures: signatures.map(({ name, inputs, outputs }) => ({
      name,
      inputs: inputs.map(complete),
      outputs: outputs.map(complete),
    })),
    ...((metadata !== null || files.size > 0) && { metadata: { ...metadata, files: Object.fromEntries(files) } }),
  });
}

/** The members that a `Model` and a `ModelInfo` have in common. */
export function publicFace({ signatures }: Description): Signature & { signatures: Record<string, Signature> } {
  const { inputs = [], outputs = [] } = signatures[0] ?? {};
  const named = signatures.flatMap(({ name, ...signature }) => (name === null ? [] : [[name, signature] as const]));
  return { inputs, outputs, signatures: Object.fromEntries(named) };
}

/** The index of the signature with this name, or of the default one. */
export function findSignature(caller: string, description: Description, signature: string | undefined): number {
  const index = signature === undefined ? 0 : description.signatures.findIndex(({ name }) => name === signature);
  if (index >= 0) return index;
  const names = Object.keys(publicFace(description).signatures);
  throw new TensorlaneError("invalid-option", `${caller}: there is ${noSignature(signature, names)}`);
}
