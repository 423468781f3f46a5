import { TensorlaneError } from "../errors.js";
import { requireAttached } from "../io/source.js";
import { ARRAYS, type NumericType } from "../tensor/dtypes.js";
import type { CheckedInput } from "../tensor/inputs.js";
import type { Departure, InspectOptions, Tensor, TensorData, TensorInfo } from "../types.js";
import { freeIfTemporary } from "../util/temporary.js";
import { at, bytesOf } from "../util/values.js";
import type { Instance } from "./instance.js";
import type { Calls, CoreDescription, Failure, StageInfo, Survey, Table } from "./types.js";

/** A tensor in wasm memory. The view is stale after the next call. */
interface Held {
  bytes: Uint8Array;
  shape: number[];
}

const NO_BYTES = new Uint8Array(0);

/** An engine keeps a small array that it has sliced on its own heap, which is much quicker than making a buffer. */
function copyAs(dtype: NumericType, bytes: Uint8Array): TensorData[NumericType] {
  const type = ARRAYS[dtype];
  const { buffer, byteOffset, length } = bytes.byteOffset % type.BYTES_PER_ELEMENT === 0 ? bytes : bytes.slice();
  return new type(buffer as ArrayBuffer, byteOffset, length / type.BYTES_PER_ELEMENT).slice();
}

/** A model and one state of it, inside the wasm module. It moves data in and out, and turns failures into errors. */
export class CoreModel {
  readonly instance: Instance;
  /** Whether the last run that began has an input without elements. */
  hasEmptyInput = false;
  readonly #handle: number;

  constructor(instance: Instance) {
    this.instance = instance;
    this.#handle = instance.guard((core) => core.create());
  }

  call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): ReturnType<Calls[Name]> {
    type Method = (handle: number, ...rest: typeof args) => ReturnType<Calls[Name]> | Failure;
    return this.instance.guard((core) => (core[name] as Method)(this.#handle, ...args));
  }

  tensorsIn(table: Table): Held[] {
    const numbers = this.#numbersAt(table, at(this.#numbersAt(table, 1), 0));
    const tensors: Held[] = [];
    for (let next = 1; next < numbers.length;) {
      const [address, size, rank] = [at(numbers, next++), at(numbers, next++), at(numbers, next++)];
      const shape: number[] = [];
      while (shape.length < rank) shape.push(at(numbers, next++));
      tensors.push({ bytes: new Uint8Array(this.instance.memoryTo(address + size), address, size), shape });
    }
    return tensors;
  }

  /** Gives the bytes of a table that has one tensor. */
  bytesIn(table: Table): Uint8Array {
    return at(this.tensorsIn(table), 0).bytes;
  }

  /** Writes each of the table's tensors. */
  fill(table: Table, sources: readonly Uint8Array[]): void {
    this.tensorsIn(table).forEach(({ bytes }, index) => {
      bytes.set(at(sources, index));
    });
  }

  /** Gives a model whose file is a copy of these parts, with a copy of its external files if they are given. */
  static withFile(instance: Instance, parts: readonly Uint8Array[], external: readonly Uint8Array[] = []): CoreModel {
    parts.forEach(requireAttached);
    const size = parts.reduce((sum, { length }) => sum + length, 0);
    const model = new CoreModel(instance);
    try {
      let offset = 0;
      for (const part of parts) {
        model.writeChunk(offset, part, size);
        offset += part.length;
        freeIfTemporary(part);
      }
      model.finishFile(size);
      if (external.length > 0) model.listExternalFiles();
      for (const file of external) model.addExternalFile(file);
      return model;
    } catch (error) {
      model.destroy();
      throw error;
    }
  }

  /** Copies a part of the file. Room is made for `expectedSize` at once, and for more if more comes. */
  writeChunk(offset: number, chunk: Uint8Array, expectedSize: number): void {
    this.#reserveFile(Math.max(offset + chunk.length, expectedSize)).set(chunk, offset);
  }

  /** Ends the file, which is the `prefix` and then the first `size` bytes that were written. */
  finishFile(size: number, prefix?: Uint8Array): void {
    if (prefix)
      this.#reserveFile(prefix.length + size)
        .copyWithin(prefix.length, 0, size)
        .set(prefix);
    this.call("finishFile", (prefix?.length ?? 0) + size);
  }

  /** Gives the names of the files that hold the model's weights. They must then be added in that order. */
  listExternalFiles(): string[] {
    return JSON.parse(this.call("listExternalFiles")) as string[];
  }

  /** Operators are refused before any weight is read, so a user need not wait for the external files to hear of it. */
  requireOperators(): void {
    try {
      this.open();
    } catch (error) {
      if ((error as TensorlaneError).code !== "invalid-model") throw error;
    }
  }

  addExternalFile(bytes: Uint8Array): void {
    requireAttached(bytes);
    this.writeChunk(0, bytes, 0);
    this.call("finishExternalFile", bytes.length);
  }

  survey(): Survey {
    return JSON.parse(this.call("surveyFile")) as Survey;
  }

  /** An exact model is for the reference backend: its integer results are TFLite's, bit for bit. */
  open(shapes: InspectOptions["shapes"] = {}, isExact = false): CoreDescription {
    const replaced = Object.entries(shapes);
    for (const [name, shape] of replaced) {
      this.#writeShapes(shape);
      this.instance.writeText(name);
      this.call("replaceShape");
    }
    try {
      return JSON.parse(this.call("openFile", isExact)) as CoreDescription;
    } catch (error) {
      const { code, message } = error as TensorlaneError;
      if (replaced.length === 0 || !code.startsWith("invalid-")) throw error;
      // If the model fails with its own shapes too, the fault is the file's.
      if (code === "invalid-model") this.call("openFile", isExact);
      throw new TensorlaneError("invalid-option", `The option "shapes" does not fit the model: ${message}`);
    }
  }

  /** Gives the same model, with a fresh state. */
  fork(): CoreModel {
    return this.#derive("shareModel");
  }

  /** Gives a copy of the stage at which the run has stopped, with its inputs. It has no state, and outlives the run. */
  holdStage(): CoreModel {
    return this.#derive("holdStage");
  }

  describeStage(): StageInfo {
    return JSON.parse(this.call("describeStage")) as StageInfo;
  }

  /** Gives the first element of the stage's results that is further from that backend's than rounding explains. */
  compareStage(backend: "cpu" | "reference"): Omit<Departure, "operator"> | null {
    return JSON.parse(this.call("compareStage", backend === "reference")) as Departure | null;
  }

  /** An input that has an address in `stores` is kept there, and is not copied. */
  begin(signature: number, inputs: readonly CheckedInput[], stores: readonly number[] = []): void {
    const shapes: number[] = [];
    const sources = inputs.map((input, index) => {
      const store = stores[index] ?? 0;
      shapes.push(store, input.shape.length, ...input.shape);
      const data = store === 0 ? input.data : NO_BYTES;
      return bytesOf(ArrayBuffer.isView(data) ? data : this.#internStrings(data));
    });
    this.hasEmptyInput = inputs.some(({ shape }) => shape.includes(0));
    this.#writeShapes(shapes);
    this.fill(this.call("reserveInputs", signature), sources);
    this.call("begin", signature);
  }

  /** `table` is what has finished the run. */
  readOutputs(table: Table, outputs: readonly TensorInfo[]): Tensor[] {
    const tensors = this.tensorsIn(table).map(({ bytes, shape }, index) => {
      const { dtype } = at(outputs, index);
      return { dtype, data: copyAs(dtype === "string" ? "uint32" : dtype, bytes), shape } as Tensor;
    });
    // Reading a string may grow the memory, so all have been copied first.
    let seen: Map<number, string> | undefined;
    for (const tensor of tensors) {
      if (tensor.dtype === "string")
        tensor.data = this.#readStrings(tensor.data as never, (seen ??= new Map<number, string>()));
    }
    return tensors;
  }

  end(): void {
    this.call("end");
  }

  destroy(): void {
    this.instance.guard((core) => {
      core.destroy(this.#handle);
    });
  }

  #derive(name: "shareModel" | "holdStage"): CoreModel {
    const derived = new CoreModel(this.instance);
    try {
      derived.call(name, this.#handle);
      return derived;
    } catch (error) {
      derived.destroy();
      throw error;
    }
  }

  /** Reads each string once, since a small tensor can repeat a long one. */
  #readStrings(numbers: Uint32Array, seen: Map<number, string>): string[] {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    return Array.from(numbers, (number) => {
      const text = seen.get(number) ?? decoder.decode(this.bytesIn(this.call("readString", number)).slice());
      seen.set(number, text);
      return text;
    });
  }

  #internStrings(strings: readonly string[]): Uint32Array {
    return Uint32Array.from(strings, (text) => {
      this.instance.writeText(text);
      return this.call("internString");
    });
  }

  #writeShapes(numbers: readonly number[]): void {
    this.#numbersAt(this.call("reserveShapes", numbers.length), numbers.length).set(numbers);
  }

  #reserveFile(size: number): Uint8Array {
    const address = this.call("reserveFile", Math.min(size, 2 ** 32 - 1));
    return new Uint8Array(this.instance.memoryTo(address + size), address, size);
  }

  #numbersAt(address: number, count: number): Uint32Array {
    return new Uint32Array(this.instance.memoryTo(address + 4 * count), address, count);
  }
}
