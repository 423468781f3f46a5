// The wasm module as JavaScript sees it. bindings/core.cpp is the other side.
import type { ErrorCode } from "../errors.js";
import type { Metadata, OperatorInfo, TensorInfo } from "../types.js";

/** What a model's metadata says about a tensor. */
export interface Notes extends Pick<TensorInfo, "metadataName" | "normalization"> {
  labelFile?: string;
  calibrationFile?: string;
  calibration?: [transformation: number, defaultScore: number | "NaN"];
  minScore?: number | "NaN";
}

export interface CoreTensorInfo extends Omit<TensorInfo, keyof Notes | "labels"> {
  notes: Notes;
}

export interface CoreDescription {
  signatures: { name: string | null; inputs: CoreTensorInfo[]; outputs: CoreTensorInfo[] }[];
  metadata: Omit<Metadata, "files"> | null;
  hasState: boolean;
  hasCalls: boolean;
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
  /** Of the last run's arithmetic. JavaScript adds it. */
  webnnShare?: number;
}

export interface StageInfo {
  /** Where it starts. Stages for other shapes or values start at the same place. */
  place: string;
  /** Its first operator, and the one that is interpreted after it, if any. */
  label: string;
  interpreted: string | null;
  isEmpty: boolean;
  /** Whether it is the only stage of its run. */
  isAlone: boolean;
  /** A rough count of its arithmetic. */
  work: number;
}

/**
 * The address of a list of 32-bit numbers: their count, itself included, then each tensor's address, size in bytes, rank and
 * sizes. It and its tensors are valid until the next call that gives one, or until `end`.
 */
export type Table = number;

/** Whether a WebNN context takes such an operand. `operand` is empty for "input", "constant" and "output". */
export type Accepts = (method: string, operand: string, dataType: string, rank: number) => boolean;

/** The calls on one model. Each also takes the model's handle first. */
export interface Calls {
  /** Makes room to write the file in. */
  reserveFile(size: number): Table;
  /** Gives a Survey of the file, as JSON. */
  surveyFile(): string;
  /** Gives a CoreDescription, as JSON. The model starts on the reference backend. */
  openFile(isExact: boolean): string;
  /** Gives the whole file if its format may end in a ZIP archive, and otherwise no bytes. */
  fileWithArchive(): Table;
  /** Opens the model that another handle has, with a state of its own. */
  shareModel(owner: number): void;
  reset(): void;
  /** Puts the state back as it was before the last run. */
  undo(): void;
  /** Gives Statistics, as JSON. */
  statistics(): string;
  /** Takes the text. The elements of a string tensor are these numbers, which last until `end`. */
  internString(): number;
  readString(number: number): Table;
  /** A worker must be ready for each thread but one. */
  useCpu(threads: number): void;
  /** Gives the address at which to write so many 32-bit numbers: each input's rank and sizes. */
  reserveShapes(count: number): number;
  /** Makes room for inputs of those shapes. */
  reserveInputs(signature: number): Table;
  /** Starts a run with those inputs. */
  begin(signature: number): void;
  /** Starts a run without data. Gives 1 if its first stage is known, and so can be compiled. */
  rehearse(signature: number): 0 | 1;
  /** The number of the run's next stage, or 0 if it has no more. The calls up to `advance` are about that stage. */
  nextStage(): number;
  /** Gives a StageInfo, as JSON. */
  describeStage(): string;
  compileStage(): void;
  /** Computes the whole stage in wasm. */
  runStage(): void;
  /** Cuts the stage into a head, a segment for WebNN and a tail. Gives a StagePlan, as JSON. */
  planStage(accepts: Accepts, channelsFirst: boolean): string;
  planConstant(index: number): Table;
  /** Computes the head. */
  segmentInputs(): Table;
  /** Makes room for the segment's outputs. Fill them, then call `runTail`. */
  segmentOutputs(): Table;
  runTail(): void;
  /** Gives the first Departure of what was computed from the reference, or null, as JSON. */
  compareStage(): string;
  /**
   * Moves past the computed stage, and what is interpreted after it. Gives the arithmetic of the run so far, or PAUSED
   * if it must be called again.
   */
  advance(): number;
  /** Makes each operator a stage. */
  goStepwise(): void;
  /** Runs the remaining stages in wasm, and gives the signature's outputs. */
  finish(): Table;
  /** Frees what the run holds. */
  end(): void;
}

/** What any call may give instead. `lastFailure` then says why. */
export const FAILED = -1;
export type Failure = typeof FAILED;

export const PAUSED = -2;

/** The internals of Emscripten's threads. */
export interface PThread {
  unusedWorkers: Worker[];
  allocateUnusedWorker(): void;
  loadWasmModuleToWorker(worker: Worker): Promise<unknown>;
}

export type Core = {
  [Name in keyof Calls]: (handle: number, ...args: Parameters<Calls[Name]>) => ReturnType<Calls[Name]> | Failure;
} & {
  create(): number;
  lastFailure(): { code: ErrorCode; message: string };
  destroy(handle: number): void;
  /** Gives the address at which to write the text that the next call takes. */
  reserveText(size: number): number;
  /** Takes the start of a file as its text, and gives 1 if that is of a known format, or else 0. */
  recognizesFile(): number;
  /** These two give JSON, and the first takes the text. See `Checker` in js/wasm/checker.ts. */
  checkCall(): string | Failure;
  supportLimits(): string | Failure;
  wasmMemory: WebAssembly.Memory;
  /** The build without shared memory has none. */
  PThread?: PThread;
};
