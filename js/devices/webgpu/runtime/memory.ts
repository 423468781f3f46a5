// What one model keeps on the GPU for all its programs: each weight once, and one arena.
import { roundUp } from "../../../util/values.js";
import type { Connection } from "./connection.js";
import type { Weight } from "./plan.js";
import { Shared } from "./shared.js";

/** `GPUBufferUsage` is no global where the GPU comes from the option `gpu`. */
export const USAGE = { mapRead: 1, copySource: 4, copyDestination: 8, uniform: 64, storage: 128 };

/** Makes a buffer, and has `fill` write its first contents. */
export function createFilled(
  device: GPUDevice,
  size: number,
  usage: number,
  fill: (memory: ArrayBuffer) => void,
): GPUBuffer {
  const buffer = device.createBuffer({ size: roundUp(size, 16), usage, mappedAtCreation: true });
  try {
    fill(buffer.getMappedRange());
    buffer.unmap();
    return buffer;
  } catch (error) {
    buffer.destroy();
    throw error;
  }
}

function packNibbles(elements: Uint8Array, packed: Uint8Array): void {
  for (let index = 0; index < elements.length; index += 2)
    packed[index / 2] = ((elements[index] ?? 0) & 15) | ((elements[index + 1] ?? 0) << 4);
}

export class Memory {
  /** It is replaced when a program needs more. The queue runs in order, so runs cannot meet in it. */
  arenas: readonly GPUBuffer[] = [];
  readonly #connection: Connection;
  readonly #weights = new Shared<GPUBuffer>((buffer) => {
    buffer.destroy();
  });
  #isDestroyed = false;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Call it within a step. */
  weight(
    { key, size, source, hasNibbles }: Weight,
    constant: (index: number) => Uint8Array,
    releases: (() => void)[],
  ): GPUBuffer {
    const fill = (memory: ArrayBuffer) => {
      if (typeof source !== "number") new Uint32Array(memory).set(source);
      else if (hasNibbles) packNibbles(constant(source), new Uint8Array(memory));
      else new Uint8Array(memory).set(constant(source));
    };
    return this.#weights.take(key, () => createFilled(this.#connection.device, size, USAGE.storage, fill), releases);
  }

  /** If the GPU has no room, the arena stays as it was, and so do the programs that use it. */
  async reserve(sizes: readonly number[]): Promise<void> {
    const buffers: (GPUBuffer | undefined)[] = [];
    const isShort = (index: number, size: number) => (this.arenas[index]?.size ?? 0) < size;
    try {
      await this.#connection.step("allocating", (device) => {
        const usage = USAGE.storage | USAGE.copySource | USAGE.copyDestination;
        sizes.forEach((size, index) =>
          buffers.push(isShort(index, size) ? device.createBuffer({ size, usage }) : undefined),
        );
      });
      buffers.forEach((buffer, index) => {
        if (!buffer || !isShort(index, buffer.size) || this.#isDestroyed) return;
        buffers[index] = this.arenas[index];
        this.arenas = Object.assign([...this.arenas], { [index]: buffer });
      });
    } finally {
      for (const buffer of buffers) buffer?.destroy();
    }
  }

  /** The programs let go of the weights. */
  destroy(): void {
    this.#isDestroyed = true;
    for (const buffer of this.arenas) buffer.destroy();
  }
}
