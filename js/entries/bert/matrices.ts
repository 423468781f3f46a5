// Sends the matrices of an encoder's blocks to wasm one at a time, as the checkpoint arrives. They are most of its bytes.
import type { Upload } from "../../execution/upload.js";
import { paddingAfter, UploadedTensor } from "../../recipe/inner.js";
import { elementCount, type NumericType } from "../../tensor/dtypes.js";
import type { Tensor } from "../../types.js";
import { bytesOf } from "../../util/values.js";
import type { StoredTensor } from "../shared/checkpoint/safetensors-header.js";
import type { Diversion } from "../shared/checkpoint/tensor-sink.js";
import { type FloatTensor, toInt8 } from "./floats.js";

export class Matrices {
  readonly #upload: Upload;
  readonly #asInt8: boolean;
  readonly #parts = new Map<Tensor, Record<string, UploadedTensor>>();

  constructor(upload: Upload, asInt8: boolean) {
    this.#upload = upload;
    this.#asInt8 = asInt8;
  }

  /** Gives the diversion for the checkpoint's next file. It leaves tensors without data in place of the matrices. */
  nextFile(): Diversion {
    const offset = this.#upload.size;
    const sizeOf = ({ shape, start, end }: StoredTensor) => (this.#asInt8 ? elementCount(shape) : end - start);
    return {
      wants: ({ name, dtype, shape }) =>
        /(encoder|transformer)\.layer\.\d+\./.test(name) && shape.length === 2 && dtype.includes("float"),
      start: (expected) => {
        const total = expected.reduce((sum, stored) => sum + sizeOf(stored), 0);
        this.#upload.start(total, offset);
      },
      take: (tensor) => this.#take(tensor as FloatTensor),
    };
  }

  /** Gives a module's "weight", with its "weight_scale" if it was rounded, wherever those are. */
  partsOf(weight: Tensor): Record<string, Tensor | UploadedTensor> {
    return this.#parts.get(weight) ?? { weight };
  }

  async #take(weight: FloatTensor): Promise<Tensor> {
    const parts: Record<string, UploadedTensor> = {};
    for (const [name, { dtype, data, shape }] of Object.entries<Tensor<NumericType>>(
      this.#asInt8 ? toInt8(weight) : { weight },
    )) {
      parts[name] = new UploadedTensor(dtype, shape, this.#upload.size);
      await this.#upload.write(bytesOf(data));
      await this.#upload.write(paddingAfter(this.#upload.size));
    }
    const standIn = { ...weight, data: weight.data.slice(0, 0) } as Tensor;
    this.#parts.set(standIn, parts);
    return standIn;
  }
}
