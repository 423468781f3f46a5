import { messageOf } from "../../errors.js";
import { type Converter, wrongValue } from "../../idl/convert.js";
import type { BufferData, MLOperandDescriptor, MLOpSupportLimits } from "../../idl/types.js";
import { descriptor, pack, unpack, unpackedLength, viewOf } from "../../recipe/data.js";
import { writeCall } from "../../recipe/recipe-file.js";
import { KEY, requireKey, typeError } from "./errors.js";
import { dispatch, type MLGraph } from "./graph.js";
import { bytesIn, MLTensor, type TensorState, tensorState } from "./tensor.js";
import type { Timeline } from "./timeline.js";

export interface MLTensorDescriptor extends MLOperandDescriptor {
  readable?: boolean | undefined;
  writable?: boolean | undefined;
}

export type MLNamedTensors = Readonly<Record<string, MLTensor>>;

/** @internal */
export let timelineOf: Converter<Timeline>;

export class MLContext {
  readonly #timeline: Timeline;

  /** @internal Only `ml` makes one. */
  constructor(key: unknown, timeline: Timeline) {
    requireKey(key);
    this.#timeline = timeline;
  }

  static {
    timelineOf = (value, name) => {
      if (value instanceof MLContext) return value.#timeline;
      throw wrongValue(name, "an MLContext of Tensorlane's ml", value);
    };
  }

  /** This is always false, since the context computes on the CPU. */
  get accelerated(): boolean {
    return false;
  }

  get lost(): Promise<{ message: string }> {
    return this.#timeline.lost;
  }

  opSupportLimits(): MLOpSupportLimits {
    return this.#timeline.checker.supportLimits();
  }

  async createTensor(described: MLTensorDescriptor): Promise<MLTensor> {
    const checked = this.#accept("createTensor", described);
    const usage = { readable: Boolean(described.readable), writable: Boolean(described.writable), constant: false };
    return this.#create(checked, usage, () => new Uint8Array(unpackedLength(checked)));
  }

  async createConstantTensor(described: MLOperandDescriptor, inputData: BufferData): Promise<MLTensor> {
    const checked = this.#accept("createConstantTensor", described);
    const source = viewOf(inputData, checked);
    // Only a builder reads it, and a recipe's constants stay packed.
    const allocate = () => new Uint8Array(source);
    return this.#create(checked, { readable: false, writable: false, constant: true }, allocate);
  }

  writeTensor(tensor: MLTensor, inputData: BufferData): void {
    const state = tensorState(tensor, "tensor");
    const bytes = this.#bytesOf("writeTensor", state);
    if (!state.writable) throw typeError("writeTensor: the tensor was not created with writable: true");
    unpack(viewOf(inputData, state.descriptor), state.descriptor.dataType, bytes);
  }

  readTensor(tensor: MLTensor): Promise<ArrayBuffer>;
  readTensor(tensor: MLTensor, outputData: BufferData): Promise<undefined>;
  async readTensor(tensor: MLTensor, ...target: BufferData[]): Promise<ArrayBuffer | undefined> {
    const state = tensorState(tensor, "tensor");
    const bytes = this.#bytesOf("readTensor", state);
    if (!state.readable) throw typeError("readTensor: the tensor was not created with readable: true");
    const room = () => viewOf(target[0], state.descriptor, { mayBeLonger: true });
    if (target.length > 0) room();
    const copy = await Promise.resolve(pack(bytes, state.descriptor.dataType));
    this.#bytesOf("readTensor", state);
    if (target.length === 0) return copy.buffer;
    room().set(copy);
    return undefined;
  }

  /** This computes the graph before it returns. If that fails, the context is lost. */
  dispatch(graph: MLGraph, inputs: MLNamedTensors, outputs: MLNamedTensors): void {
    dispatch(this.#timeline, graph, inputs, outputs);
  }

  destroy(): void {
    this.#timeline.lose("destroy() was called");
  }

  get [Symbol.toStringTag](): string {
    return "MLContext";
  }

  #bytesOf(caller: string, tensor: TensorState): Uint8Array {
    this.#timeline.requireAlive(caller);
    return bytesIn(tensor, this.#timeline, () => `${caller}: the tensor`);
  }

  #accept(caller: string, described: unknown): MLOperandDescriptor {
    this.#timeline.requireAlive(caller);
    try {
      const checked = descriptor(described, "the descriptor");
      this.#timeline.checker.check(writeCall({ method: "input", label: "", operands: [], arguments: { ...checked } }));
      return checked;
    } catch (error) {
      throw typeError(`${caller}: ${messageOf(error)}`);
    }
  }

  async #create(
    described: MLOperandDescriptor,
    usage: Record<"readable" | "writable" | "constant", boolean>,
    allocate: () => Uint8Array,
  ): Promise<MLTensor> {
    let bytes;
    try {
      bytes = await Promise.resolve(allocate());
    } catch (error) {
      throw new DOMException(`Cannot create a tensor: ${messageOf(error)}`, "UnknownError");
    }
    this.#timeline.requireAlive("createTensor");
    return new MLTensor(KEY, { timeline: this.#timeline, descriptor: described, ...usage }, bytes);
  }
}
