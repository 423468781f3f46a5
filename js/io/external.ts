// Reads the files in which an ONNX model keeps its weights: those that the caller gives, and those beside the model.
import { quoted, TensorlaneError } from "../errors.js";
import type { InspectOptions, ModelSource, SourceOptions } from "../types.js";
import { findBeside, locationOf, type Origin } from "./beside.js";
import { diagnoseText, headOf } from "./file-kind.js";
import type { ModelFile, ReadOptions } from "./source.js";

const MOST_NAMES_SHOWN = 8;

/** A model that has been read, with the names that it has for its other files. */
export interface NamingModel extends Origin {
  names: readonly string[];
  /** The size of its own file, from which the progress goes on. */
  size: number;
}

/** A model's files in memory. `external` is in the order of `names`. */
export interface WholeModel {
  bytes: Uint8Array;
  names: readonly string[];
  external: readonly Uint8Array[];
}

/** Reads one external file. It is called again for the same name if the server does not have the file. */
export type ReadPart<File> = (source: ModelSource, options: ReadOptions) => Promise<File>;

const plain = (name: string) => name.replace(/^(\.\/)+/, "");

function listed(names: readonly string[]): string {
  const rest = names.length - MOST_NAMES_SHOWN;
  return quoted(...names.slice(0, MOST_NAMES_SHOWN)) + (rest > 0 ? ` and ${rest} more files` : "");
}

/** Gives the sources to try for each name. Every name is checked before any file is read. */
export async function locateExternal(model: NamingModel, options: InspectOptions): Promise<ModelSource[][]> {
  const given = new Map(Object.entries(options.externalData ?? {}).map(([name, source]) => [plain(name), source]));
  const wanted = new Set(model.names.map(plain));
  const missing = model.names.filter((name) => !given.has(plain(name)));
  // If a misspelt name were ignored, the model would run with other weights than the caller meant.
  const unused = [...given.keys()].filter((name) => !wanted.has(name));
  if (missing.length > 0 && (unused.length > 0 || !locationOf(model))) {
    const advice = unused.length > 0 ? `has ${listed(unused)} instead` : "must give each by that name";
    const problem = `The model keeps weights in ${listed(missing)}. The option "externalData" ${advice}`;
    throw new TensorlaneError("invalid-option", problem);
  }
  const sources: ModelSource[][] = [];
  for (const name of model.names) {
    const source = given.get(plain(name));
    sources.push(source === undefined ? await findBeside(name, model, !!options.fetch) : [source]);
  }
  return sources;
}

async function readFirst<File>(sources: readonly ModelSource[], read: (source: ModelSource) => Promise<File>) {
  const failures: unknown[] = [];
  for (const source of sources) {
    try {
      return await read(source);
    } catch (error) {
      failures.push(error);
      const { status = 0 } = Object((error as Error | undefined)?.cause) as { status?: number };
      if (status < 400 || status > 404) break;
    }
  }
  throw failures[0];
}

/** Weights have no signature, so only the two texts that most often take their place are recognized. */
function requireWeights(name: string, { bytes }: ModelFile): void {
  const head = headOf(bytes);
  const kind = /^version https:\/\/git-lfs|^\s*<(!doctype )?html[\s>]/i.test(head) && diagnoseText(head);
  if (kind) throw new TensorlaneError("invalid-model", `The model's external data ${quoted(name)} ${kind}.`);
}

/** Reads the files one by one. Their progress is reported as more of the model's, with a total during the last. */
export async function readExternal<File extends ModelFile>(
  model: NamingModel,
  options: InspectOptions & ReadOptions,
  read: ReadPart<File>,
): Promise<File[]> {
  const { fetch, fileCache, signal, onProgress } = options;
  const files: File[] = [];
  let done = model.size;
  try {
    for (const sources of await locateExternal(model, options)) {
      signal?.throwIfAborted();
      const [before, isLast] = [done, files.length === model.names.length - 1];
      const report: SourceOptions["onProgress"] = ({ loaded, total }) => {
        done = before + loaded;
        onProgress?.(isLast && total !== undefined ? { loaded: done, total: before + total } : { loaded: done });
      };
      // Its URL may depend on a redirect, which a load that is offline does not see.
      const storeAs = model.names[files.length] ?? "";
      const file = await readFirst(sources, (source) =>
        read(source, { fetch, fileCache, storeAs, signal, onProgress: report }),
      );
      requireWeights(storeAs, file);
      files.push(file);
    }
  } catch (error) {
    if (!(error instanceof TensorlaneError) || error.code !== "fetch-failed") throw error;
    const advice = `The model keeps weights in ${listed(model.names)}, which must be beside it or in the option "externalData"`;
    throw new TensorlaneError(error.code, `${error.message}. ${advice}`, { cause: error.cause });
  }
  return files;
}
