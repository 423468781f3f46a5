// The messages between a thread and the worker that holds its models.
import type { ErrorCode } from "../../errors.js";
import type { CheckedInput } from "../../tensor/inputs.js";
import type { LoadOptions, Placement, Tensor } from "../../types.js";
import type { Statistics } from "../../wasm/types.js";
import type { CompiledCore } from "../../wasm/variants.js";
import type { Description } from "../description.js";
import type { WrittenFile } from "../loader.js";

export type BackendOptions = Pick<LoadOptions, "backend" | "device" | "threads" | "shapes">;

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
  run(
    model: number,
    signature: number,
    inputs: readonly CheckedInput[],
    ticket?: number,
  ): Promise<{ outputs: Tensor[]; placement: Placement }>;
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
export function buffersOf(tensors: readonly { data: unknown }[] = []): ArrayBuffer[] {
  return tensors.flatMap(({ data }) => (ArrayBuffer.isView(data) ? [data.buffer as ArrayBuffer] : []));
}
