// The public types. docs/api.md is their manual.
/// <reference lib="esnext.disposable" preserve="true" />

import type { ErrorCode } from "./errors.js";
import type { Build } from "./idl/types.js";

/** The array that holds each type of element. The list may grow. */
export interface TensorData {
  /** Each element is 0 or 1. */
  bool: Uint8Array;
  /** The bits of each number. */
  bfloat16: Uint16Array;
  /** Each number's real part, then its imaginary part. */
  complex64: Float32Array;
  complex128: Float64Array;
  /** The bits of each number. */
  float16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
  /** One number, from -8 to 7, in each element. */
  int4: Int8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  string: string[];
  /** One number, from 0 to 15, in each element. */
  uint4: Uint8Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
}

export type DType = keyof TensorData;

/** Elements in row-major order. Use `dataOf`, or test `dtype`, to narrow the type of `data`. */
export type Tensor<T extends DType = DType> = { [K in T]: { dtype: K; data: TensorData[K]; shape: number[] } }[T];

/** A stored integer `q` means `scale * (q - zeroPoint)`. There is one pair, or one for each index along `axis`. */
export interface Quantization {
  readonly scales: readonly number[];
  readonly zeroPoints: readonly number[];
  readonly axis: number;
}

/** A score `x` of a class becomes `scale / (1 + exp(-(slope * transformation(x) + offset)))`. */
export interface Calibration {
  /** The function that is applied to a score before the sigmoid. The list may grow. */
  readonly transformation: "identity" | "log" | "inverse-logistic" | "unknown";
  /** The score for a class that has no sigmoid, and for a score that is below its class's minimum. */
  readonly defaultScore: number;
  /** The numbers on each line of the file: none, or `[scale, slope, offset, least?]`. They have not been checked. */
  readonly sigmoids: readonly (readonly number[])[];
}

export interface BoxFormat {
  /** `"corners"` is left, top, right and bottom. `"corner"` and `"center"` are that point's x and y, a width and a height. */
  readonly type: "corners" | "corner" | "center" | "unknown";
  /** Where in a box each of those four is stored. It is empty if they are in that order, and has not been checked. */
  readonly order: readonly number[];
  /** Whether the numbers count the input's pixels, and are not fractions of its size. */
  readonly inPixels: boolean;
}

export interface TensorInfo {
  readonly name: string;
  readonly dtype: DType;
  /** A size of -1 is dynamic. The shape is null if even the rank is known only after a run. */
  readonly shape: readonly number[] | null;
  /** The name that an ONNX file gives each axis, such as "batch", or null. It is absent if no axis has one. */
  readonly axisNames?: readonly (string | null)[];
  readonly quantization?: Quantization;
  /** The tensor's name in the model's metadata. */
  readonly metadataName?: string;
  /** The names of its classes, by index. */
  readonly labels?: readonly string[];
  /** The model expects `(x - mean) / std`. There is one pair, or one for each channel. */
  readonly normalization?: { readonly mean: readonly number[]; readonly std: readonly number[] };
  /** The correction for the tensor's scores, which `calibrate` in "tensorlane/vision" applies. */
  readonly calibration?: Calibration;
  /** A class whose calibrated score is lower than this should be left out. */
  readonly minScore?: number;
  /** How the four numbers of each of a detector's boxes are to be read. */
  readonly boxFormat?: BoxFormat;
  /** The samples a second, in each channel, of the sound that the model expects. */
  readonly sampleRate?: number;
  /** How many channels that sound has. */
  readonly channels?: number;
}

export interface Metadata {
  readonly name?: string;
  readonly description?: string;
  readonly version?: string;
  readonly author?: string;
  readonly license?: string;
  /** The task that Ultralytics' exporter recorded, such as "classify" or "detect". */
  readonly task?: string;
  /** An ONNX file's `metadata_props`. */
  readonly properties?: Readonly<Record<string, string>>;
  /** A TFLite file's custom metadata, such as MediaPipe's "DETECTOR_METADATA", by name. */
  readonly custom?: Readonly<Record<string, Uint8Array>>;
  /** The files that are packed with the model, such as labels and vocabularies, by name. */
  readonly files: Readonly<Record<string, Uint8Array>>;
}

export interface OperatorInfo {
  readonly name: string;
  readonly count: number;
  readonly supported: boolean;
}

export interface ModelInfo extends Signature {
  readonly signatures: Readonly<Record<string, Signature>>;
  readonly metadata?: Metadata;
  /** The operators that a run can reach, by name. */
  readonly operators: readonly OperatorInfo[];
  /**
   * The names of the unsupported operators. If there are none, a message about an unsupported type or option, if any.
   */
  readonly unsupported: readonly string[];
  /** Why `loadModel` would refuse the model, if it would. */
  readonly problem?: { readonly code: ErrorCode; readonly message: string };
}

export interface Signature {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
}

export type InputData = TensorData[DType] | Uint8ClampedArray | readonly string[];

/** Data that is passed without a shape takes the input's declared shape. */
export type Input = InputData | { data: InputData; shape: readonly number[]; dtype?: DType | undefined };

/** A run's inputs: by name, in the order of `model.inputs`, or a model's only input by itself. */
export type Inputs = Readonly<Record<string, Input>> | readonly Input[] | Input;

/** A string is a URL, or in Node a path. */
export type ModelSource = string | URL | ArrayBufferLike | ArrayBufferView | Blob | Response;

export interface SourceOptions {
  /**
   * Keeps what is downloaded, so that a later load fetches only what has changed, and works offline. In a browser `true` keeps
   * it in Cache Storage. In Node it is the path of a folder.
   */
  cache?: boolean | string | undefined;
  /** Fetches the model and its external data, if they are at URLs. */
  fetch?: typeof fetch | undefined;
  /**
   * A callback that is called as the model's bytes arrive, with `total` if that is known. If it throws, the call
   * rejects.
   */
  onProgress?: ((progress: { loaded: number; total?: number }) => void) | undefined;
  /** Makes the call reject with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface InspectOptions extends SourceOptions {
  /** Replaces the shapes that the file declares for inputs, by name and in every signature. A size of -1 is dynamic. */
  shapes?: Readonly<Record<string, readonly number[]>> | undefined;
  /**
   * The files in which an ONNX model keeps its weights, by the names that it gives them. By default they are read from beside
   * the model, and never from outside its folder.
   */
  externalData?: Readonly<Record<string, ModelSource>> | undefined;
}

export interface LoadOptions extends InspectOptions {
  /**
   * `"auto"`, the default, starts on wasm, and moves to WebNN, or else to WebGPU, if that agrees and is faster in a trial.
   * `"webnn"` and `"webgpu"` fail if the device can run none of the model, or if it breaks down.
   * `"reference"` is slow and plain, for checking. The list may grow.
   */
  backend?: "auto" | "webnn" | "webgpu" | "wasm" | "reference" | undefined;
  /** A hint to WebNN. By default the browser chooses. */
  device?: "gpu" | "npu" | "cpu" | undefined;
  /** The number of threads for wasm, from 1 to 64. `"auto"`, the default, is the number of cores up to 4. */
  threads?: "auto" | number | undefined;
  /** Does the model's work in a worker, so that it does not block the calling thread. */
  worker?: boolean | undefined;
  /** How many runs may be in flight at once, 1 by default. A stateful model always does one at a time. */
  concurrency?: number | undefined;
  /** How many runs may wait, 1024 by default. One more is refused with `"limit-exceeded"`. */
  maxQueue?: number | undefined;
  /** An implementation of WebNN to use instead of the platform's. */
  webnn?: { ml: object; MLGraphBuilder: new (context: never) => object } | undefined;
  /** An implementation of WebGPU to use instead of `navigator.gpu`, such as Dawn's in Node. */
  gpu?: { requestAdapter(): Promise<object | null> } | undefined;
}

export type BuildOptions = Omit<LoadOptions, "cache" | "fetch" | "onProgress" | "shapes" | "externalData">;

export interface RunOptions {
  /** A key of `model.signatures`. The default is the first. */
  signature?: string | undefined;
  /** Gives quantized outputs as the float32 numbers that they stand for. */
  dequantize?: boolean | undefined;
  /** Makes a run that has not finished reject with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** Why a model runs in a slower way than it might. The list of codes may grow. */
export interface Reason {
  readonly code:
    | "webnn-unavailable"
    | "webnn-unsupported"
    | "webnn-failed"
    | "webnn-deferred"
    | "webnn-slower"
    | "webnn-mismatch"
    | "webgpu-unavailable"
    | "webgpu-unsupported"
    | "webgpu-failed"
    | "webgpu-deferred"
    | "webgpu-slower"
    | "webgpu-mismatch"
    | "threads-unavailable";
  readonly message: string;
}

export interface Placement {
  /** The backend that computes the model. The list may grow. */
  readonly backend: "webnn" | "webgpu" | "wasm" | "mixed" | "reference";
  /** How many threads wasm computes on. */
  readonly threads: number;
  readonly reasons: readonly Reason[];
}

export interface Model extends Signature, AsyncDisposable {
  /** The model's named entry points, if it has any. `inputs` and `outputs` are those of the first. */
  readonly signatures: Readonly<Record<string, Signature>>;
  /** What the file says about the model, if anything. */
  readonly metadata: Metadata | undefined;
  /** Where the last run took place, or before the first, where the model is ready to run. */
  readonly placement: Placement;
  /**
   * Runs the model. The inputs are copied before this returns, and the outputs belong to the caller.
   * Runs that overlap start in the order of their calls.
   */
  run<Outputs = Record<string, Tensor>>(inputs: Inputs, options?: RunOptions): Promise<Outputs>;
  /** Like `run`, for a model that was loaded with the backend `"wasm"` or `"reference"`, and no worker. */
  runSync<Outputs = Record<string, Tensor>>(inputs: Inputs, options?: RunOptions): Outputs;
  /**
   * Makes another model with the same weights and a fresh state. It has its own `dispose()`, and may outlive this one.
   */
  fork(): Promise<Model>;
  /** Restores the state that the model had when it was loaded, once the earlier runs are done. */
  reset(): Promise<void>;
  /** Waits for the runs that were accepted, and frees the model. It may be called again. */
  dispose(): Promise<void>;
}

export interface Capabilities {
  webnn: {
    /** Whether a context was created. */
    available: boolean;
    /** Why no context could be created. */
    reason?: string;
    /** The context's preferred layout of images. */
    preferredInputLayout?: "nchw" | "nhwc";
    /** The option through which this revision of the API takes a device, if it reads either. */
    deviceOption?: "deviceType" | "accelerated";
    /** The operators for which the context takes any type at all. */
    operators?: string[];
  };
  webgpu: {
    /** Whether there is an adapter. */
    available: boolean;
    /** Why there is none. */
    reason?: string;
    /** Whether the adapter runs on the CPU. `"auto"` passes over one that does. */
    software?: boolean;
    /** These three are as the adapter gives them. A browser may leave the first two empty. */
    vendor?: string;
    architecture?: string;
    features?: string[];
  };
  wasm: {
    /** Whether the engine has SIMD, without which Tensorlane cannot run. */
    simd: boolean;
    relaxedSimd: boolean;
    threads: boolean;
    /** Why there is no SIMD, or else why there are no threads. */
    reason?: string;
  };
}

export interface RuntimeOptions extends Omit<LoadOptions, "signal" | "shapes" | "externalData"> {
  /** How many compiled models are kept, 32 by default. */
  maxModels?: number | undefined;
  /** The limit on the total size of their files and external data, 64 MiB by default. */
  maxBytes?: number | undefined;
}

export interface RuntimeMetrics {
  /** Loads that found their model compiled, or being compiled. */
  hits: number;
  misses: number;
  /** Models that were dropped to stay within a budget. */
  evictions: number;
  entries: number;
  bytes: number;
  /** Compiled models that went to wasm because a device refused them, failed or answered wrongly. None do on a platform that has no device. */
  fallbacks: number;
}

/** A cache of compiled models. */
export interface Runtime extends AsyncDisposable {
  /** Like `loadModel`. Each call gives a fork, which has its own state and must be disposed of. */
  load(source: ModelSource, options?: LoadOptions): Promise<Model>;
  /** Like `buildModel` in "tensorlane/graph", and gives a fork too. `build` is called only if no model is kept under `key`. */
  build(key: string, build: Build, options?: BuildOptions): Promise<Model>;
  metrics(): RuntimeMetrics;
  /** Empties the cache. The models that it has given keep working, and so do loads that are under way. */
  clear(): void;
  /** Clears the cache, and refuses further loads. */
  dispose(): Promise<void>;
}

export interface DiagnoseOptions extends Omit<LoadOptions, "worker" | "concurrency" | "maxQueue"> {
  signature?: string | undefined;
}

/** The first element at which an operator's result is further from the reference's than rounding explains. */
export interface Departure {
  operator: string;
  tensor: string;
  index: number;
  /** The values as they are stored. A value that is not finite is a string. */
  actual: number | string;
  expected: number | string;
}

export interface BackendReport {
  backend: "webnn" | "webgpu" | "wasm" | "reference";
  /** Why the backend could not run the model. The members that it did not get to are then missing. */
  error?: { code: string; message: string };
  placement?: Placement;
  /** The share of the run's arithmetic that WebNN did, from 0 to 1. */
  webnnShare?: number;
  /** The share that WebGPU did. */
  webgpuShare?: number;
  /** The time of one whole run, after a first run to warm up. */
  milliseconds?: number;
  /** By output, the largest difference from the reference's stored values. It is a string if it is not finite. */
  differences?: Record<string, number | string>;
  /** The time of each operator, which is run by itself, so nothing is fused. */
  operators?: { operator: string; backend: string; milliseconds: number }[];
  firstDeparture?: Departure | null;
}

/** The result of `diagnose`. It is plain JSON, and holds no input and no weight. */
export interface Report {
  capabilities: Capabilities;
  backends: BackendReport[];
}

export interface Configuration {
  /**
   * Gives the URL, or in Node the path, of one of the package's files, such as "relaxed.wasm". Return undefined to keep
   * the default.
   */
  locateFile?: ((name: string) => string | URL | undefined) | undefined;
  /** One or more of the package's wasm files, each a ready `WebAssembly.Module`, for a host that cannot compile bytes. */
  wasm?: object | readonly object[] | undefined;
}
