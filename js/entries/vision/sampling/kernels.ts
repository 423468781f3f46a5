// Calls the kernels of src/pixels. Their wasm is part of the bundle, so a first frame waits for no download. They have a
// memory of their own, as the thread that prepares an image need not be one that has a model.
import base64 from "#embedded/pixels";
import { TensorlaneError } from "#tensorlane";
import { messageOf } from "../../../errors.js";
import { memoryWith, roomFor } from "../memory.js";
import type { Picture } from "./picture.js";

/** See bindings/pixels.cpp. A call takes the address of a plan, which its details follow. */
interface Exports {
  _initialize(): void;
  malloc(size: number): number;
  free(address: number): void;
  fill_target(call: number): void;
  resize_source(call: number): void;
  warp_source(call: number): void;
  is_opaque(address: number, count: number): number;
}

/** The members of structures in src/pixels/plan.h. A target's first is its offset in bytes, in place of an address. */
export interface Call {
  kernel: "fill_target" | "resize_source" | "warp_source";
  target: readonly number[];
  /** The members of `Encoding` that follow the matrix. */
  encoding: readonly number[];
  details: readonly number[];
}

/** A wasm memory never shrinks, so one that has grown beyond this is dropped. */
const MOST_KEPT_BYTES = 2 ** 26;
/** This holds a kernel's rows for the widest image. */
const SCRATCH_BYTES = 2 ** 24;
const CALL_BYTES = 1024;
/** A vector may be read from the last pixel on. */
const SPARE_BYTES = 32;

let compiled: WebAssembly.Module | undefined;
let current: Kernels | undefined;

/** Uses a module that the program has compiled, for a host that cannot compile bytes. */
export function adoptKernels(given: () => WebAssembly.Module | undefined): void {
  compiled ??= given();
}

function instantiate(room: number): Exports & { memory: WebAssembly.Memory } {
  try {
    compiled ??= new WebAssembly.Module(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
    const env = { memory: memoryWith(room), emscripten_notify_memory_growth: () => undefined };
    return { ...(new WebAssembly.Instance(compiled, { env }).exports as unknown as Exports), memory: env.memory };
  } catch (cause) {
    const advice = "Where wasm cannot be compiled, pass the module of pixels.wasm to configure({ wasm })";
    const problem = `Cannot start the kernels for images: ${messageOf(cause)}. ${advice}`;
    throw new TensorlaneError("backend-unavailable", problem, { cause });
  }
}

class Kernels {
  readonly room: number;
  readonly #exports: ReturnType<typeof instantiate>;
  readonly #call: number;
  /** The picture whose bytes are in memory. A task may sample one picture several times. */
  #resident = new WeakSet<Picture>();
  #source = 0;
  #tensor = 0;

  constructor(room: number) {
    this.room = room;
    this.#exports = instantiate(room);
    this.#exports._initialize();
    this.#call = this.#allocate(CALL_BYTES);
  }

  get bytes(): number {
    return this.#exports.memory.buffer.byteLength;
  }

  isOpaque(picture: Picture): boolean {
    return this.#exports.is_opaque(this.#load(picture), picture.data.length / 4) !== 0;
  }

  paint(picture: Picture, calls: readonly Call[], bytes: number): Uint8Array<ArrayBuffer> {
    this.#exports.free(this.#tensor);
    const source = this.#load(picture);
    const tensor = (this.#tensor = this.#allocate(bytes));
    const { planes, matrix, hasAlpha } = picture;
    const numbers = [0, 1, 2].flatMap((index) => {
      const [offset, ...steps] = planes[index] ?? [0, 0, 0];
      return [source + offset, ...steps];
    });
    const colours = matrix ? [1, ...matrix.flatMap((column) => [...column, 0])] : Array<number>(17).fill(0);
    for (const { kernel, target, encoding, details } of calls) {
      const [offset = 0, ...rest] = target;
      const members = [...numbers, Number(hasAlpha), tensor + offset, ...rest, ...colours, ...encoding, ...details];
      new Float64Array(this.#exports.memory.buffer, this.#call).set(members);
      this.#exports[kernel](this.#call);
    }
    return new Uint8Array(this.#exports.memory.buffer, tensor, bytes);
  }

  #allocate(bytes: number): number {
    const address = this.#exports.malloc(bytes);
    if (address === 0) throw new RangeError(`there is no room for ${bytes} bytes`);
    return address;
  }

  #load(picture: Picture): number {
    if (this.#resident.has(picture)) return this.#source;
    this.#exports.free(this.#source);
    this.#source = this.#allocate(picture.data.length + SPARE_BYTES);
    new Uint8Array(this.#exports.memory.buffer).set(picture.data, this.#source);
    this.#resident = new WeakSet([picture]);
    return this.#source;
  }
}

/** An instance that has failed is not used again. A kernel traps only if it cannot allocate. */
function use<T>(bytes: number, work: (kernels: Kernels) => T): T {
  const room = roomFor(MOST_KEPT_BYTES + SCRATCH_BYTES + bytes);
  const kernels = current && current.room >= room ? current : new Kernels(room);
  current = undefined;
  try {
    const result = work(kernels);
    if (kernels.bytes <= MOST_KEPT_BYTES) current = kernels;
    return result;
  } catch (cause) {
    throw new TensorlaneError("out-of-memory", `The image cannot be prepared: ${messageOf(cause)}`, { cause });
  }
}

/** Makes the calls on one new tensor, and gives its bytes, which last until the next call. */
export function paint(picture: Picture, calls: readonly Call[], bytes: number): Uint8Array<ArrayBuffer> {
  return use(picture.data.length + bytes, (kernels) => kernels.paint(picture, calls, bytes));
}

/** The picture has four bytes for each pixel, and no gaps. */
export function isOpaque(picture: Picture): boolean {
  return use(picture.data.length, (kernels) => kernels.isOpaque(picture));
}
