import type { CheckedInput } from "../tensor/inputs.js";
import type { KeptTensor } from "../tensor/kept.js";
import type { Placement, Tensor } from "../types.js";
import type { KernelCall, Statistics } from "../wasm/types.js";
import type { Description } from "./description.js";

export type KeptOutputs = (Tensor | KeptTensor)[];

/** A call of one of the package's scripts in a worker, on a signature of a model. */
export interface ScriptCall {
  url: string;
  signature: number;
  request: unknown;
}

export interface Scripts {
  load: (url: string) => Promise<void>;
  /** The script can also run the first signatures of `others`, which must be in the same worker. */
  call(call: ScriptCall, others: readonly Runner[], transfer: object[], signal?: AbortSignal): Promise<unknown>;
}

/** A loaded model with its state, on this thread or in a worker. Its caller checks the calls, and keeps them in order. */
export interface Runner {
  readonly description: Description;
  readonly placement: Placement;
  /** Copies the inputs before it returns. Runs may overlap only if the model has no state. */
  run(signature: number, inputs: readonly CheckedInput[], signal?: AbortSignal): Tensor[] | Promise<Tensor[]>;
  /** Runs the first signature, and leaves its large outputs in wasm memory. A worker has no such method. */
  runKeeping?(inputs: readonly CheckedInput[], signal?: AbortSignal): KeptOutputs | Promise<KeptOutputs>;
  /** Only a worker has these. */
  readonly scripts?: Scripts;
  /** Whether `run` never gives a promise, on any platform. */
  readonly isSynchronous: boolean;
  /** False once its device, its wasm instance or its worker has broken down. */
  isSound(): boolean | Promise<boolean>;
  reset(): void | Promise<void>;
  fork(): Runner | Promise<Runner>;
  statistics(): Statistics | Promise<Statistics>;
  /** Starts or stops timing kernels, and gives their calls so far. A worker has no such method. */
  profile?(goesOn: boolean): KernelCall[];
  dispose(): void | Promise<void>;
}
