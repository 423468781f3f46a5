// Collects a file's bytes from one response, or from several that continue each other.
import { TensorlaneError } from "../errors.js";
import type { SourceOptions } from "../types.js";
import { kindOf } from "../util/values.js";
import { SILENT_SECONDS, unlessStalled, UNSEEN_SECONDS } from "./stall.js";

const MOST_BYTES = 2 ** 31 - 1;

export function requireSize(size: number, name: string): void {
  if (size > MOST_BYTES) throw new TensorlaneError("limit-exceeded", `${name} is over the limit of 2 GiB for a file`);
}

/** The `fetch` of the options may give a body that is no web stream. */
function streamOf({ body }: Response): ReadableStream<Uint8Array> | null {
  return kindOf(body) === "ReadableStream" ? body : null;
}

/** Cancels a body. The cancellation is not awaited, since it waits for the reader of any clone. */
export function discard(response: Response): void {
  streamOf(response)
    ?.cancel()
    .catch(() => undefined);
}

/** Hands each chunk of the body to `take`, until that gives false. */
export async function readChunks(
  response: Response,
  signal: AbortSignal | undefined,
  take: (chunk: Uint8Array) => boolean,
  seconds = SILENT_SECONDS,
): Promise<void> {
  const reader = streamOf(response)?.getReader();
  if (!reader) {
    take(new Uint8Array(await unlessStalled(response.arrayBuffer(), UNSEEN_SECONDS, signal)));
    return;
  }
  try {
    for (;;) {
      const { done, value } = await unlessStalled(reader.read(), seconds, signal);
      if (done || !take(value)) return;
    }
  } finally {
    reader.cancel().catch(() => undefined);
  }
}

export class Body {
  /** The response with which the file began. */
  readonly response: Response;
  /** The file's size, or zero if it is unknown. */
  readonly total: number;
  loaded = 0;
  readonly #name: string;
  readonly #chunks: Uint8Array[] = [];

  constructor(response: Response, name: string) {
    const { headers } = response;
    this.response = response;
    this.#name = name;
    // The length of an encoded body is not that of the file.
    this.total = headers.has("Content-Encoding") ? 0 : Number(headers.get("Content-Length")) || 0;
    if (this.total > MOST_BYTES) discard(response);
    requireSize(this.total, name);
  }

  /** Reads the rest of the file, and gives all of it. After a failure, what has arrived is kept. */
  async finish(rest: Response, { onProgress, signal }: SourceOptions, seconds?: number): Promise<Uint8Array> {
    const take = (chunk: Uint8Array) => {
      this.loaded += chunk.length;
      const { loaded, total } = this;
      requireSize(loaded, this.#name);
      this.#chunks.push(chunk);
      onProgress?.(loaded <= total ? { loaded, total } : { loaded });
      return true;
    };
    await readChunks(rest, signal, take, seconds);
    const bytes = new Uint8Array(this.loaded);
    let filled = 0;
    for (const chunk of this.#chunks.splice(0)) {
      bytes.set(chunk, filled);
      filled += chunk.length;
    }
    return bytes;
  }
}
