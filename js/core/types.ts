// The wasm module as JavaScript sees it. bindings/core.cpp is the other side.
import type { ErrorCode } from "../errors.js";
import type { Metadata, OperatorInfo, TensorInfo } from "../types.js";

/** What a model's metadata says about a tensor. */
export interface Notes extends Pick<TensorInfo, "metadataName" | "normalization"> {
  labelFile?: string;
}

export interface CoreTensorInfo extends Omit<TensorInfo, keyof Notes | "labels"> {
  notes: Notes;
}

export interface CoreDescription {
  signatures: { name: string | null; inputs: CoreTensorInfo[]; outputs: CoreTensorInfo[] }[];
  metadata: Omit<Metadata, "files"> | null;
}

export interface Survey extends CoreDescription {
  operators: OperatorInfo[];
}

/** See BackendCounts in src/backends/backend.h. */
export interface Statistics {
  /** How many the model has lowered. */
  stages: number;
  packings: number;
  plainKernels: number;
  /** The bytes that all models have in use. */
  heap: number;
}

/** A range of wasm memory. It is valid until the next call that gives one, or until `end`. */
export interface Range {
  address: number;
  size: number;
}

export interface TensorRange extends Range {
  shape: number[];
}

/** Whether a WebNN context takes such an operand. `operand` is empty for "input", "constant" and "output". */
export type Accepts = (method: string, operand: string, dataType: string, rank: number) => boolean;

/** The calls on one model. Each also takes the model's handle first, and may return a Failure instead. */
export interface Calls {
  /** Gives the address at which to write the file. */
  reserveFile(size: number): number;
  /** Gives a Survey of the file, as JSON. */
  surveyFile(): string;
  /** Gives a CoreDescription, as JSON. The model starts on the reference backend. */
  openFile(): string;
  /** Opens the model that another handle has, with a state of its own. */
  shareModel(owner: number): undefined;
  reset(): undefined;
  /** Gives Statistics, as JSON. */
  statistics(): string;
  /** The elements of a string tensor are these numbers, which last until `end`. */
  internString(utf8: Uint8Array): number;
  readString(number: number): Range;
  /** A worker must be ready for each thread but one. */
  useCpu(threads: number): undefined;
  /** Gives the address at which to write the next input. */
  addInput(signature: number, shape: readonly number[]): number;
  /** Starts a run with the inputs that were added. */
  begin(signature: number): undefined;
  /** Starts a run without data. Says whether its first stage is known, and so can be compiled. */
  rehearse(signature: number): boolean;
  /** The number of the next stage if that is the whole run, and otherwise 0. */
  wholeStage(): number;
  compileStage(): undefined;
  /** Gives `{ plan, obstacles }` for the next stage, as JSON. */
  planStage(accepts: Accepts): string;
  planConstant(index: number): Range;
  stageInputs(): TensorRange[];
  /** Makes room for the next stage's outputs. Fill them, then call `completeStage`. */
  stageOutputs(): TensorRange[];
  completeStage(): undefined;
  /** Runs the remaining stages in wasm, and gives the signature's outputs. */
  finish(): TensorRange[];
  /** Frees what the run holds. */
  end(): undefined;
}

export interface Failure {
  failure: ErrorCode;
  message: string;
}

/** The internals of Emscripten's threads. */
export interface PThread {
  unusedWorkers: Worker[];
  allocateUnusedWorker(): void;
  loadWasmModuleToWorker(worker: Worker): Promise<unknown>;
}

export type Core = {
  [Name in keyof Calls]: (handle: number, ...args: Parameters<Calls[Name]>) => ReturnType<Calls[Name]> | Failure;
} & {
  create(): number | Failure;
  destroy(handle: number): void;
  wasmMemory: WebAssembly.Memory;
  /** The build without shared memory has none. */
  PThread?: PThread;
};

/** The default export of a file of glue. */
export type CoreFactory = (settings: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    done: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
}) => Promise<Core>;
