// The part of the WebNN API that Tensorlane calls.

export interface Descriptor {
  dataType: string;
  shape: number[];
}

export interface OperandLimits {
  dataTypes?: string[];
  rankRange?: { min: number; max: number };
}

export interface Destroyable {
  /** Older revisions leave it to the garbage collector. */
  destroy?(): void;
}

export type MLOperand = object;
export type MLGraph = Destroyable;
export type MLTensor = Destroyable;

export interface MLContext extends Destroyable {
  lost?: Promise<{ message?: string }>;
  /** By method and then by operand, apart from a few entries such as `preferredInputLayout`. */
  opSupportLimits(): Record<string, unknown>;
  createTensor(descriptor: Descriptor & { readable?: boolean; writable?: boolean }): Promise<MLTensor>;
  writeTensor(tensor: MLTensor, data: Uint8Array): void;
  readTensor(tensor: MLTensor): Promise<ArrayBuffer>;
  dispatch(graph: MLGraph, inputs: Record<string, MLTensor>, outputs: Record<string, MLTensor>): void;
}

export type MLGraphBuilder = Record<string, (...args: unknown[]) => MLOperand> & {
  build(outputs: Record<string, MLOperand>): Promise<MLGraph>;
};

export interface Api {
  ml: { createContext(options: object): Promise<MLContext> };
  MLGraphBuilder: new (context: MLContext) => MLGraphBuilder;
}
