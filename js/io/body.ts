// Takes in a file's bytes, from a disk, from one response, or from several that continue each other.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../errors.js";
import type { SourceOptions } from "../types.js";
import type { Sink } from "../util/sink.js";
import { joinBytes, kindOf } from "../util/values.js";
import { SILENT_SECONDS, unlessStalled, UNSEEN_SECONDS } from "./stall.js";

/** Of a file that goes to a sink, at least this much of the start is kept, to tell what it is. */
const KEPT_BYTES = 2 ** 14;
const REUSED_BYTES = 2 ** 20;

const ofBlobs = new WeakSet<Response>();

export function responseOf(blob: Blob): Response {
  const response = new Response(blob, { headers: { "Content-Length": String(blob.size) } });
  ofBlobs.add(response);
  return response;
}

const gibibytesFor = (sink: Sink | undefined) => (sink?.takesLarge ? 4 : 2);
const isTooLarge = (size: number, sink: Sink | undefined) => size >= gibibytesFor(sink) * 2 ** 30;

export function requireSize(size: number, name: string, sink: Sink | undefined): void {
  if (isTooLarge(size, sink))
    throw new TensorlaneError("limit-exceeded", `${name} is over the limit of ${gibibytesFor(sink)} GiB for a file`);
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

interface Reader {
  read(): Promise<ReadableStreamReadResult<Uint8Array>>;
  cancel(): Promise<void>;
}

/**
 * Reads each chunk into the same buffer, since a browser lets over 100 MB of dropped chunks pile up. Only its own streams are
 * read so. One that a script has made may never end such a read.
 */
function reusingReader(response: Response): Reader | undefined {
  if (platform.name !== "browser" || (response.type === "default" && !ofBlobs.has(response))) return undefined;
  try {
    const reader = (response.body as ReadableStream).getReader({ mode: "byob" });
    let buffer = new ArrayBuffer(REUSED_BYTES);
    return {
      async read() {
        const result = await reader.read(new Uint8Array(buffer));
        buffer = result.value?.buffer ?? buffer;
        return result;
      },
      cancel: () => reader.cancel(),
    };
  } catch {
    // This browser's bodies are no byte streams.
    return undefined;
  }
}

/** Hands each chunk of the body to `take`, until that gives false. Unless `keepsChunks`, the next may overwrite it. */
export async function readChunks(
  response: Response,
  signal: AbortSignal | undefined,
  take: (chunk: Uint8Array) => boolean | Promise<boolean>,
  seconds = SILENT_SECONDS,
  keepsChunks = true,
): Promise<void> {
  const reader: Reader | undefined =
    (keepsChunks ? undefined : reusingReader(response)) ?? streamOf(response)?.getReader();
  if (!reader) {
    await take(new Uint8Array(await unlessStalled(response.arrayBuffer(), UNSEEN_SECONDS, signal)));
    return;
  }
  try {
    for (;;) {
      const { done, value } = await unlessStalled(reader.read(), seconds, signal);
      if (done || !(await take(value))) return;
    }
  } finally {
    reader.cancel().catch(() => undefined);
  }
}

/** Counts a file's bytes against the limit. It keeps them all, or passes them on to a sink. */
export class Intake implements Sink {
  loaded = 0;
  readonly #name: string;
  protected readonly sink: Sink | undefined;
  readonly #kept: Uint8Array[] = [];

  constructor(name: string, sink: Sink | undefined) {
    this.#name = name;
    this.sink = sink;
  }

  /** It is called once. */
  start(total: number): void {
    requireSize(total, this.#name, this.sink);
    this.sink?.start(total);
  }

  async write(chunk: Uint8Array): Promise<void> {
    requireSize(this.loaded + chunk.length, this.#name, this.sink);
    if (!this.sink) this.#kept.push(chunk);
    else if (this.loaded < KEPT_BYTES) this.#kept.push(new Uint8Array(chunk.subarray(0, KEPT_BYTES - this.loaded)));
    this.loaded += chunk.length;
    try {
      await this.sink?.write(chunk);
    } catch (cause) {
      // Any other kind of error would be taken for the network's, and the download would go on without this chunk.
      if (cause instanceof TensorlaneError) throw cause;
      throw new TensorlaneError("out-of-memory", `${this.#name} cannot be stored: ${messageOf(cause)}`, { cause });
    }
  }

  /** Gives the bytes that were kept, once. */
  take(): Uint8Array {
    return joinBytes(this.#kept.splice(0));
  }
}

export class Body extends Intake {
  /** The response with which the file began. */
  readonly response: Response;
  /** It is zero if the size is unknown. */
  readonly total: number;

  constructor(response: Response, name: string, sink?: Sink) {
    super(name, sink);
    const { headers } = response;
    this.response = response;
    // The length of an encoded body is not that of the file.
    this.total = headers.has("Content-Encoding") ? 0 : Math.max(0, Number(headers.get("Content-Length")) || 0);
    if (isTooLarge(this.total, sink)) discard(response);
    this.start(this.total);
  }

  /** Reads the rest of the file, and gives what `take` does. After a failure, it can go on from what has arrived. */
  async finish(rest: Response, { onProgress, signal }: SourceOptions, seconds?: number): Promise<Uint8Array> {
    const write = async (chunk: Uint8Array) => {
      await this.write(chunk);
      const { loaded, total } = this;
      onProgress?.(loaded <= total ? { loaded, total } : { loaded });
      return true;
    };
    await readChunks(rest, signal, write, seconds, !this.sink);
    return this.take();
  }
}
