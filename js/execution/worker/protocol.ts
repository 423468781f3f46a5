// The messages between a thread and the worker that holds its models.
import type { ErrorCode } from "../../errors.js";
import type { CheckedInput } from "../../tensor/inputs.js";
import type { LoadOptions, Metadata, Placement, Signature, Tensor } from "../../types.js";
import type { Statistics } from "../../wasm/types.js";
import type { CompiledCore } from "../../wasm/variants.js";
import type { Description } from "../description.js";
import type { WrittenFile } from "../loader.js";
import type { ScriptCall } from "../runner.js";

export type BackendOptions = Pick<LoadOptions, "backend" | "device" | "threads" | "shapes">;

/** What a run or a script has given, and the buffers to hand over with it. */
export interface Outcome<T = unknown> {
  value: T;
  transfer: ArrayBuffer[];
}

export interface ScriptModel extends Signature {
  metadata: Metadata | undefined;
  run(inputs: CheckedInput[]): Tensor[] | Promise<Tensor[]>;
}

/** The function of a script that the worker has imported. It is called even if its signal has aborted, to let go of the request. */
export type Script = (
  request: unknown,
  models: readonly ScriptModel[],
  signal: AbortSignal | undefined,
) => Promise<Outcome>;

/** Has a placement for each model that took part. */
export type Placed<T> = Outcome<T> & { placements: Placement[] };

/** The caller numbers the models, and each call takes one's number first. */
export interface Service {
  /** Starts a load, which goes on with `write` and ends with `open` or `discard`. See `Destination`. */
  prepare(model: number, files: { core: CompiledCore; urls: Record<string, string> }): Promise<void>;
  /** Gives the chunk's buffer back. */
  write(model: number, offset: number, chunk: Uint8Array<ArrayBuffer>, expectedSize: number): ArrayBuffer;
  finishModel(model: number, file: WrittenFile): string[];
  finishExternal(model: number, size: number): void;
  open(model: number, options: BackendOptions): Promise<{ description: Description; placement: Placement }>;
  discard(model: number): void;
  fork(model: number, source: number): Placement;
  isSound(model: number): boolean;
  /** The ticket is 0 for a run without a signal. */
  run(model: number, ticket: number, signature: number, inputs: readonly CheckedInput[]): Promise<Placed<Tensor[]>>;
  loadScript(model: number, url: string): Promise<void>;
  callScript(model: number, ticket: number, call: ScriptCall, others: number[]): Promise<Placed<unknown>>;
  /** Stops the run that has this ticket, before it starts or at its next pause. */
  abort(model: number, ticket: number): void;
  /** Takes back the last run, which ended although it was aborted. */
  undo(model: number): void;
  reset(model: number): void;
  statistics(model: number): Statistics;
  dispose(model: number): void;
}

export interface Question {
  id: number;
  name: keyof Service;
  args: unknown[];
}

/** A worker that has started says so with an answer to no question. */
export interface Answer {
  id: number;
  result?: unknown;
  error?: { code: ErrorCode; message: string };
}

/** The buffers of the tensors' data, to hand over. */
export function buffersOf(tensors: readonly { data: unknown }[]): ArrayBuffer[] {
  return tensors.flatMap(({ data }) => (ArrayBuffer.isView(data) ? [data.buffer as ArrayBuffer] : []));
}
