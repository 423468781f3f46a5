// Completes what the core says about a model with the files that are packed with it.
import { readArchive } from "./archive.js";
import type { CoreDescription, CoreTensorInfo } from "./core/types.js";
import { quoted, TensorlaneError } from "./errors.js";
import { isTflite } from "./file-kind.js";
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
}

/** One for each line. An empty one in the middle keeps its place, as the later indices depend on that. */
function readLabels(file: Uint8Array): string[] {
  const text = new TextDecoder().decode(file).trimEnd();
  return text ? linesOf(text) : [];
}

/** Callers share a description, so it is frozen. */
export function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value))
    Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

export async function describe(
  { signatures, metadata, hasState }: CoreDescription,
  bytes: Uint8Array,
): Promise<Description> {
  const hasLabels = signatures.some(({ inputs, outputs }) =>
    [...inputs, ...outputs].some(({ notes }) => notes.labelFile),
  );
  const files = isTflite(bytes) ? await readArchive(bytes, hasLabels) : new Map<string, Uint8Array>();
  const complete = ({ notes: { labelFile, ...notes }, ...info }: CoreTensorInfo): TensorInfo => {
    const file = files.get(labelFile ?? "");
    return { ...info, ...notes, ...(file && { labels: readLabels(file) }) };
  };
  return freeze({
    hasState,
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
  const names = quoted(...Object.keys(publicFace(description).signatures)) || "no named signatures";
  throw new TensorlaneError(
    "invalid-option",
    `${caller}: there is no signature ${quoted(signature ?? "")}. The model has ${names}`,
  );
}
