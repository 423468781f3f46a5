// Reads a model's external data for `createRuntime`, and tells later whether the same source still leads to that data.
import { locateExternal, type NamingModel, readExternal } from "../io/external.js";
import { copyModel, type ReadOptions, readSource } from "../io/source.js";
import type { InspectOptions, ModelSource } from "../types.js";
import { at } from "../util/values.js";
import { type Sources, staleVersion, type Validity } from "./cached-file.js";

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

/** Reads the external files of one load. */
export class DataReader {
  readonly #sources: Sources;
  readonly #scope: string;
  readonly #options: InspectOptions & ReadOptions;

  constructor(sources: Sources, scope: string, options: InspectOptions & ReadOptions) {
    this.#sources = sources;
    this.#scope = scope;
    this.#options = options;
  }

  async fetch(model: NamingModel): Promise<HashedData> {
    const options = this.#options;
    const read = await readExternal(model, options, async (source, partOptions) => {
      const alias = await this.#sources.aliasOf(source, options, this.#scope);
      const file = await this.#sources.read(source, alias, partOptions, undefined, readSource);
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
  async confirms(trace: DataTrace, source: ModelSource): Promise<boolean> {
    const options = this.#options;
    try {
      for (const [index, sources] of (await locateExternal({ ...trace, source }, options)).entries()) {
        const file = at(trace.files, index);
        const aliases = await Promise.all(sources.map((each) => this.#sources.aliasOf(each, options, this.#scope)));
        const same = sources[aliases.indexOf(file.alias)];
        if (same === undefined) return false;
        const stale = staleVersion(file.validity);
        if (!stale) continue;
        const { fetch, fileCache, signal } = options;
        const { isUnchanged, validity } = await this.#sources.read(
          same,
          file.alias,
          { fetch, fileCache, storeAs: trace.names[index], signal },
          stale,
          readSource,
        );
        if (!isUnchanged || !validity) return false;
        file.validity = validity;
      }
      return true;
    } catch {
      return false;
    }
  }
}
