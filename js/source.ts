// Turns whatever names or holds a model into its bytes.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "./errors.js";
import type { SourceOptions, ModelSource } from "./types.js";
import { bytesOf, describeValue, kindOf } from "./values.js";

export interface ModelFile {
  bytes: Uint8Array;
  /** How messages refer to it: by its path or URL, if it has one. */
  name: string;
}

const UNNAMED = "The model";

/** A query may hold a token, and a data URL holds the whole model, so neither goes into a message. */
function nameOf(location: string): string {
  if (/^data:/i.test(location)) return UNNAMED;
  return /^https?:/i.test(location)
    ? location.replace(/\/\/[^/]*@|[?#].*/gs, (part) => (part[0] === "/" ? "//" : ""))
    : location;
}

async function readResponse(response: Response, name: string): Promise<ModelFile> {
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`the server answered ${response.status} ${response.statusText}`.trimEnd());
  }
  return { bytes: new Uint8Array(await response.arrayBuffer()), name };
}

async function readLocation(location: string, name: string, options: SourceOptions): Promise<ModelFile> {
  const { fetch = globalThis.fetch, signal } = options;
  const file = platform.readLocalFile?.(location, signal);
  return file ? { bytes: await file, name } : readResponse(await fetch(location, { signal: signal ?? null }), name);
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

export async function readSource(source: ModelSource, options: SourceOptions): Promise<ModelFile> {
  if (ArrayBuffer.isView(source)) return { bytes: bytesOf(source), name: UNNAMED };
  switch (kindOf(source)) {
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return { bytes: new Uint8Array(source as ArrayBuffer), name: UNNAMED };
    case "String":
    case "URL": {
      const location = (source as string | URL).toString();
      const name = nameOf(location) || '""';
      return reading(name, readLocation(location, name, options));
    }
    case "Blob":
    case "File": {
      const name = (source as Partial<File>).name ?? UNNAMED;
      return reading(name, readResponse(new Response(source as Blob), name));
    }
    case "Response": {
      const name = nameOf((source as Response).url) || UNNAMED;
      return reading(name, readResponse(source as Response, name));
    }
  }
  throw new TensorlaneError(
    "invalid-model",
    `A model must be a URL, a path, bytes, a Blob or a Response, not ${describeValue(source)}`,
  );
}
