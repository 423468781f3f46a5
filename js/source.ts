// Turns whatever names or holds a model into its bytes.
import { platform } from "#platform";
import { Downloads } from "./downloads.js";
import { messageOf, TensorlaneError } from "./errors.js";
import type { SourceOptions, ModelSource } from "./types.js";
import { bytesOf, describeValue, kindOf } from "./values.js";

export interface ModelFile {
  bytes: Uint8Array;
  /** How messages refer to it: by its path or URL, if it has one. */
  name: string;
}

const UNNAMED = "The model";
const MOST_BYTES = 2 ** 31 - 1;

function requireSize(size: number, name: string): void {
  if (size > MOST_BYTES) throw new TensorlaneError("limit-exceeded", `${name} is over the limit of 2 GiB for a file`);
}

/** A query may hold a token, and a data URL holds the whole model, so neither goes into a message. */
function nameOf(location: string): string {
  if (/^data:/i.test(location)) return UNNAMED;
  return /^https?:/i.test(location)
    ? location.replace(/\/\/[^/]*@|[?#].*/gs, (part) => (part[0] === "/" ? "//" : ""))
    : location;
}

async function readCounting(
  body: ReadableStream<Uint8Array>,
  name: string,
  total: number,
  { onProgress, signal }: SourceOptions,
): Promise<Uint8Array> {
  let loaded = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      requireSize((loaded += chunk.length), name);
      onProgress?.(loaded <= total ? { loaded, total } : { loaded });
      controller.enqueue(chunk);
    },
  });
  try {
    return new Uint8Array(await new Response(body.pipeThrough(counter, signal && { signal })).arrayBuffer());
  } finally {
    // A browser replaces the stream's error with one of its own.
    requireSize(loaded, name);
  }
}

async function readResponse(response: Response, name: string, options: SourceOptions): Promise<ModelFile> {
  const { ok, status, statusText, headers, body } = response;
  // The length of an encoded body is not that of the model.
  const total = !ok || headers.has("Content-Encoding") ? 0 : Number(headers.get("Content-Length"));
  // The `fetch` of the options may give a body that is no web stream.
  const stream = kindOf(body) === "ReadableStream" ? body : null;
  // This is not awaited, since it waits for the reader of any clone.
  if (!ok || total > MOST_BYTES) stream?.cancel().catch(() => undefined);
  if (!ok) throw Object.assign(new Error(`the server answered ${status} ${statusText}`.trimEnd()), { status });
  requireSize(total, name);
  if (!stream) return whole(new Uint8Array(await response.arrayBuffer()), name, options);
  return { bytes: await readCounting(stream, name, total, options), name };
}

async function readLocation(location: string, name: string, options: SourceOptions): Promise<ModelFile> {
  const { fetch = globalThis.fetch, signal } = options;
  const file = platform.readLocalFile?.(location, signal);
  if (file) return whole(await file, name, options);
  return readResponse(await fetch(location, { signal: signal ?? null }), name, options);
}

function whole(bytes: Uint8Array, name: string, { onProgress }: SourceOptions): ModelFile {
  requireSize(bytes.length, name);
  onProgress?.({ loaded: bytes.length, total: bytes.length });
  return { bytes, name };
}

async function reading(name: string, work: Promise<ModelFile>): Promise<ModelFile> {
  try {
    return await work;
  } catch (cause) {
    if (cause instanceof TensorlaneError) throw cause;
    const subject = name === UNNAMED ? "the model" : name;
    throw new TensorlaneError("fetch-failed", `Cannot read ${subject}: ${messageOf(cause)}`, { cause });
  }
}

async function read(source: ModelSource, options: SourceOptions): Promise<ModelFile> {
  if (ArrayBuffer.isView(source)) return whole(bytesOf(source), UNNAMED, options);
  switch (kindOf(source)) {
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return whole(new Uint8Array(source as ArrayBuffer), UNNAMED, options);
    case "String":
    case "URL": {
      const location = (source as string | URL).toString();
      const name = nameOf(location) || '""';
      return reading(name, readLocation(location, name, options));
    }
    case "Blob":
    case "File": {
      const name = (source as Partial<File>).name ?? UNNAMED;
      const headers = { "Content-Length": String((source as Blob).size) };
      return reading(name, readResponse(new Response(source as Blob, { headers }), name, options));
    }
    case "Response": {
      const name = nameOf((source as Response).url) || UNNAMED;
      return reading(name, readResponse(source as Response, name, options));
    }
  }
  throw new TensorlaneError(
    "invalid-model",
    `A model must be a URL, a path, bytes, a Blob or a Response, not ${describeValue(source)}`,
  );
}

/** An exception from `onProgress` stops the reading, and is thrown as it is. */
export function readSource(source: ModelSource, options: SourceOptions): Promise<ModelFile> {
  return new Downloads<ModelFile>().join("", options, (signal, onProgress) =>
    read(source, { fetch: options.fetch, signal, onProgress: options.onProgress && onProgress }),
  );
}
