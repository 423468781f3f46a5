// Makes a model's description from what the core says about it, and finds its signatures.
import { noSignature, TensorlaneError } from "../errors.js";
import { readArchive } from "../io/archive.js";
import type { Metadata, Signature } from "../types.js";
import type { CoreModel } from "../wasm/core-model.js";
import type { CoreDescription } from "../wasm/types.js";
import { readNotes } from "./metadata/notes.js";

export interface NamedSignature extends Signature {
  /** It is null if the file names no signatures. */
  readonly name: string | null;
}

export interface Description {
  /** The first is the default. */
  readonly signatures: readonly NamedSignature[];
  readonly metadata?: Metadata;
  /** Whether a run can depend on those before it. */
  readonly hasState: boolean;
}

/** Callers share a description, so it is frozen. */
export function freeze<T>(value: T): T {
  if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value) && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

export async function describe(
  model: CoreModel,
  { signatures, metadata, hasState }: CoreDescription,
): Promise<Description> {
  const namesFiles = signatures.some(({ inputs, outputs }) =>
    [...inputs, ...outputs].some(({ notes }) => notes.labelFile ?? notes.calibrationFile),
  );
  const file = model.bytesIn(model.call("fileWithArchive"));
  const { custom, ...fields } = metadata ?? {};
  const copies = Object.entries(custom ?? {}).map(([name, range]) => [name, file.slice(...range)] as const);
  const declared = metadata && { ...fields, ...(custom && { custom: Object.fromEntries(copies) }) };
  const notes = readNotes(declared, await readArchive(file, namesFiles));
  return freeze({
    hasState,
    signatures: signatures.map(({ name, inputs, outputs }) => ({
      name,
      inputs: inputs.map(notes.input),
      outputs: outputs.map(notes.output),
    })),
    ...(notes.metadata && { metadata: notes.metadata }),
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
