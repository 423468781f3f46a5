// Turns whatever names or holds a model into its bytes.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../errors.js";
import type { SourceOptions, ModelSource } from "../types.js";
import { publicPart, safeCause } from "../util/redact.js";
import { bytesOf, describeValue, DETACHED, isDetached, kindOf } from "../util/values.js";
import { Body, Intake, requireSize, responseOf } from "./body.js";
import { abandonOnAbort, download, type Downloaded, type DownloadOptions } from "./download.js";
import { Downloads } from "./downloads.js";
import { refusalOf } from "./refusal.js";
import { UNSEEN_SECONDS } from "./stall.js";

/** A model's file, which has a response if it was fetched from a URL. */
export interface ModelFile extends Partial<Downloaded> {
  bytes: Uint8Array;
  /** The name by which messages refer to the file: its path or URL, if it has one. */
  name: string;
  /** Whether the file went to the sink, so that `bytes` is only its start. Bytes in memory never do. */
  isStreamed?: boolean;
}

/** A recipe has no name. Anything with a name is a user's file, whose format the core must recognize. */
export interface FileOrRecipe {
  bytes: Uint8Array;
  name?: string | undefined;
  /** The files of a model's external data. */
  external?: readonly Uint8Array[];
}

/** What the option `cache` makes for the files of one load. */
export interface FileCache {
  /** Whether the load has given up on the server. */
  readonly isOffline: boolean;
  download(location: string, name: string, options: ReadOptions): Promise<Downloaded>;
}

export interface ReadOptions extends SourceOptions, Pick<DownloadOptions, "known" | "init" | "sink"> {
  fileCache?: FileCache | undefined;
  /** The file's name in that cache, where its URL may differ from load to load. */
  storeAs?: string | undefined;
  /** The hub's commit that the URL names, at which the file never changes. */
  commit?: string | undefined;
}

const UNNAMED = "The model";

export function isPath(location: string): boolean {
  return platform.name === "node" && !/^(https?|file|data|blob):/i.test(location);
}

/** A data URL holds the whole model, so it stays out of messages. */
function nameOf(location: string): string {
  return /^data:/i.test(location) ? UNNAMED : publicPart(location);
}

/** A caller's bytes are not copied at once, so this check is repeated after each wait. */
export function requireAttached(bytes: unknown): void {
  if (isDetached(bytes)) throw new TensorlaneError("invalid-model", `${UNNAMED} ${DETACHED}`);
}

export function copyModel(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  requireAttached(bytes);
  return new Uint8Array(bytes);
}

async function readResponse(
  response: Response,
  name: string,
  options: ReadOptions,
  seconds?: number,
): Promise<ModelFile> {
  if (!response.ok) throw await refusalOf(response, response.url, options.signal);
  return {
    bytes: await new Body(response, name, options.sink).finish(response, options, seconds),
    name,
    isStreamed: !!options.sink,
  };
}

async function readLocation(location: string, name: string, options: ReadOptions): Promise<ModelFile> {
  const { sink, signal, onProgress, fileCache = { download } } = options;
  const intake = new Intake(name, sink);
  const file = platform.readLocalFile?.(location, signal, sink && intake);
  if (!file) return { ...(await fileCache.download(location, name, options)), name, isStreamed: !!sink };
  const bytes = await file;
  if (!sink) return whole(bytes, name, options);
  onProgress?.({ loaded: intake.loaded, total: intake.loaded });
  return { bytes: intake.take(), name, isStreamed: true };
}

function whole(bytes: Uint8Array, name: string, { onProgress, sink }: ReadOptions): ModelFile {
  requireSize(bytes.length, name, sink);
  onProgress?.({ loaded: bytes.length, total: bytes.length });
  return { bytes, name };
}

/** Turns a failure of `work` into "fetch-failed", without the secrets of the location. */
export async function reading<T>(name: string, work: Promise<T>, location = ""): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof TensorlaneError) throw error;
    const subject = name === UNNAMED ? "the model" : name;
    const cause = safeCause(error, location);
    throw new TensorlaneError("fetch-failed", `Cannot read ${subject}: ${messageOf(cause)}`, { cause });
  }
}

async function read(source: ModelSource, options: ReadOptions): Promise<ModelFile> {
  requireAttached(source);
  if (ArrayBuffer.isView(source)) return whole(bytesOf(source), UNNAMED, options);
  switch (kindOf(source)) {
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return whole(new Uint8Array(source as ArrayBuffer), UNNAMED, options);
    case "String":
    case "URL": {
      const location = (source as string | URL).toString();
      const name = nameOf(location) || '""';
      return reading(name, readLocation(location, name, options), location);
    }
    case "Blob":
    case "File": {
      const name = (source as Partial<File>).name ?? UNNAMED;
      // A file may have to come from a cloud drive first.
      return reading(name, readResponse(responseOf(source as Blob), name, options, UNSEEN_SECONDS));
    }
    case "Response": {
      const { url } = source as Response;
      const name = nameOf(url) || UNNAMED;
      return reading(name, readResponse(source as Response, name, options), url);
    }
  }
  throw new TensorlaneError(
    "invalid-model",
    `A model must be a URL, a path, bytes, a Blob or a Response, not ${describeValue(source)}`,
  );
}

/** An exception from `onProgress` stops the reading, and is thrown as it is. */
export function readSource(source: ModelSource, options: ReadOptions): Promise<ModelFile> {
  const file = new Downloads<ModelFile>().join("", options, (signal, onProgress) =>
    read(source, { ...options, signal, onProgress: options.onProgress && onProgress }),
  );
  return abandonOnAbort(source, options.signal, file);
}
