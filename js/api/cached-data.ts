// Reads a model's external data for `createRuntime`, and tells later whether the same source still leads to that data.
import { locateExternal, type NamingModel, readExternal } from "../io/external.js";
import { copyModel } from "../io/source.js";
import type { Version } from "../io/version.js";
import type { InspectOptions, ModelSource, SourceOptions } from "../types.js";
import { at } from "../util/values.js";
import { type HashedFile, staleVersion, type Validity } from "./cached-file.js";

/** How the cache reads the files of one load. */
export interface DataReader {
  aliasOf(source: ModelSource): Promise<string | undefined>;
  read(source: ModelSource, alias: string | undefined, options: SourceOptions, known?: Version): Promise<HashedFile>;
}

/** What is kept of where a model's data came from. It holds no source, since that may be large. */
export interface DataTrace extends Omit<NamingModel, "source"> {
  files: { alias: string | undefined; validity: Validity | undefined }[];
}

export interface HashedData {
  files: Uint8Array[];
  digest: string;
  /** This is undefined if a file must be read each time. */
  trace: DataTrace | undefined;
}

export async function fetchData(model: NamingModel, options: InspectOptions, reader: DataReader): Promise<HashedData> {
  const read = await readExternal(model, options, async (source, partOptions) => {
    const alias = await reader.aliasOf(source);
    const file = await reader.read(source, alias, partOptions);
    // An abort hands the bytes back to the caller, but compiling goes on, and must see those that were hashed.
    return { ...file, alias, bytes: options.signal && !alias ? copyModel(file.bytes) : file.bytes };
  });
  const files = read.map(({ alias, validity }) => ({ alias, validity }));
  const { names, size, finalUrl } = model;
  return {
    files: read.map(({ bytes }) => bytes),
    digest: read.map(({ digest }) => digest).join(" "),
    trace: files.every(({ alias, validity }) => alias && validity) ? { names, size, finalUrl, files } : undefined,
  };
}

/** Asks the server about each file that is no longer fresh. A failure is left for the full read to report. */
export async function hasSameData(
  trace: DataTrace,
  source: ModelSource,
  options: InspectOptions,
  reader: DataReader,
): Promise<boolean> {
  try {
    for (const [index, sources] of (await locateExternal({ ...trace, source }, options)).entries()) {
      const file = at(trace.files, index);
      const aliases = await Promise.all(sources.map((each) => reader.aliasOf(each)));
      const same = sources[aliases.indexOf(file.alias)];
      if (same === undefined) return false;
      const stale = staleVersion(file.validity);
      if (!stale) continue;
      const { fetch, signal } = options;
      const { isUnchanged, validity } = await reader.read(same, file.alias, { fetch, signal }, stale);
      if (!isUnchanged || !validity) return false;
      file.validity = validity;
    }
    return true;
  } catch {
    return false;
  }
}
