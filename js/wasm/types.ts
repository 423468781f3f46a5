// The wasm module as JavaScript sees it. bindings/core.cpp is the other side.
import type { ErrorCode } from "../errors.js";
import type { Metadata, OperatorInfo, TensorInfo } from "../types.js";

/** What a model's metadata says about a tensor. */
export interface Notes extends Pick<
  TensorInfo,
  "axisNames" | "metadataName" | "normalization" | "sampleRate" | "channels"
> {
  /** The fields of TFLite's `BoundingBoxProperties`. */
  box?: [type: number, coordinateType: number, ...index: number[]];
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
  metadata: (Omit<Metadata, "files" | "custom"> & { custom?: Record<string, [start: number, end: number]> }) | null;
  hasState: boolean;
}

export interface Survey extends CoreDescription {
  operators: OperatorInfo[];
}

/** See BackendCounts in src/backends/backend.h. */
export interface Statistics {
  /** How many stages the model has lowered. */
  stages: number;
  packings: number;
  plainKernels: number;
  /** The bytes that all models have in use. */
  heap: number;
  /** The share of the last run's multiply-adds that a device did. JavaScript adds it. */
  deviceShare?: number;
}

/** See src/base/profile.h. */
export interface KernelCall {
  label: string;
  kind: string;
  work: number;
  ms: number;
}

export interface StageInfo {
  /** Where the stage starts. Stages for other shapes or values start at the same place. */
  place: string;
  /** Its first operator, and the one that is interpreted after it, if any. */
  label: string;
  interpreted: string | null;
  isEmpty: boolean;
  /** A rough count of its multiply-adds. */
  work: number;
  /** The stages that were described earlier, and that the model has since dropped from its cache. */
  dropped: number[];
}

/** What a device can take of a stage. */
export interface StagePlan {
  /** The commands that compute each segment, in a form that the device defines. */
  segments: unknown[];
  /** The segments' multiply-adds. */
  work: number;
  /** A line for each operator that keeps the device from taking the whole stage. */
  obstacles: string[];
}

/**
 * The address of a list of 32-bit numbers: their count, itself included, then each tensor's address, size in bytes, rank and
 * sizes. It and its tensors are valid until the next call that gives one, or until `end`.
 */
export type Table = number;

/** The calls on one model. Each also takes the model's handle first. */
export interface Calls {
  /**
   * Makes room for `size` bytes of the file, keeps those that have been written, and gives the address of the first.
   */
  reserveFile(size: number): number;
  /** Takes the first `size` of the bytes that have been written as the file. */
  finishFile(size: number): void;
  /** Gives the names of the files that hold the model's weights, as JSON. */
  listExternalFiles(): string;
  /** Takes the first `size` of the bytes that have been written as the next of those files. */
  finishExternalFile(size: number): void;
  /** Takes the text, which names an input, and the numbers of `reserveShapes` as its shape in the next `openFile`. */
  replaceShape(): void;
  /** Gives a Survey of the file, as JSON. */
  surveyFile(): string;
  /** Gives a CoreDescription, as JSON. The model starts on the reference backend. A wrong name or size in the shapes is an invalid input. */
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
  /** Starts or stops timing kernels. Gives the KernelCalls since the last time, as JSON. */
  profile(goesOn: boolean): string;
  /**
   * Interns the text, and gives its number. The elements of a string tensor are these numbers, which last until `end`.
   */
  internString(): number;
  readString(number: number): Table;
  /** A worker must be ready for each thread but one. */
  useCpu(threads: number, hoistsLoads: boolean): void;
  /** Frees the file if no run can need it again. The model must have no fork yet, and must stay on the CPU. */
  releaseFile(): void;
  /** Gives the address at which to write `count` 32-bit numbers: for each input, the address of its kept store or 0, its rank and its sizes. */
  reserveShapes(count: number): number;
  /** Makes room for inputs of those shapes. */
  reserveInputs(signature: number): Table;
  /** Starts a run with those inputs. */
  begin(signature: number): void;
  /** Starts a run without data, whose stages can be compiled. Gives 0 instead if the caller chooses the inputs' shapes. */
  beginDryRun(signature: number): 0 | 1;
  /**
   * Goes on with the run, and computes in wasm whatever stage has not been computed. Gives DONE or YIELD, or the number of
   * the next stage that has at least that much work. A dry run that needs data gives -3. See src/runtime/run.h.
   */
  step(leastWork: number, yields: boolean): number;
  /** Gives the multiply-adds of the stages that are done. */
  runWork(): number;
  /** Whether any of them was a growing stage, at which a run never stops. */
  hasGrown(): 0 | 1;
  /** Keeps the state of a run that is done, and gives the signature's outputs. */
  finish(): Table;
  /** The same, but a cache, or any output of at least so many bytes, is listed without its data. */
  finishKeeping(leastSize: number): Table;
  /** Keeps such an output until `freeKept`, and gives the address of its store, which an input may have too. Gives 0 for any other. */
  keepOutput(index: number): number;
  /** Gives the bytes of a store. In place of a shape it has the number of the axis that comes first in them. */
  keptRows(address: number): Table;
  /** Frees what the run holds. */
  end(): void;
  /** Makes each operator a stage. */
  goStepwise(): void;

  // The rest are about the stage at which the run has stopped, or the one that the handle holds. See src/runtime/stage_task.h.

  /** Takes a copy of the stage at which another handle's run has stopped. */
  holdStage(owner: number): void;
  /** Gives a StageInfo, as JSON. */
  describeStage(): string;
  hasUniformInputs(): 0 | 1;
  compileStage(): void;
  /** Computes the whole stage in wasm. */
  computeStage(): void;
  /** Takes the text, which names a device, and cuts the stage into segments for it. Gives a StagePlan, as JSON. */
  planStage(ask: (question: string) => number): string;
  planConstant(segment: number, index: number): Table;
  forgetPlans(): void;
  beginSegments(): void;
  /** Computes what comes before the next segment, and gives that segment's inputs. Call it once more after the last. */
  nextSegment(): Table;
  /** Makes room for the segment's outputs. */
  segmentOutputs(): Table;
  /** Gives a Departure without its operator, or null, as JSON. */
  compareStage(withReference: boolean): string;
}

/** Any call may give this instead of its result. `lastFailure` then says why. */
export const FAILED = -1;
export type Failure = typeof FAILED;

/** What `step` gives if it has not stopped at a stage. */
export const DONE = 0;
export const YIELD = -2;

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
  freeKept(address: number): void;
  /** Gives the address at which to write the text that the next call takes. */
  reserveText(size: number): number;
  /** Takes the start of a file as its text, and gives 1 if that is of a known format, or else 0. */
  recognizesFile(): number;
  /** These two give JSON, and the first takes the text. See `Checker` in js/wasm/checker.ts. */
  checkCall(): string | Failure;
  supportLimits(): string | Failure;
};

/** What Emscripten's glue gives. `bindCalls` makes a `Core` of it. */
export interface Module {
  /** Passes the name of each call to `takeText`, in the order of their indices. */
  _list_calls(): void;
  _make_call(index: number, ...numbers: (number | undefined)[]): number;
  takeText(address: number, size: number, isQuestion: number): number;
  wasmMemory: WebAssembly.Memory;
  /** The build without shared memory has none. */
  PThread?: PThread;
}
