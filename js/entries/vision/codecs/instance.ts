// Makes the calls of codecs.wasm. One instance serves file after file, since a new one has to touch all its memory anew.
import { stubImports } from "../../../util/stub-imports.js";
import { at } from "../../../util/values.js";
import { type Conversion, levelsByStep, STEPS } from "../colour/srgb.js";
import type { Size } from "../limits.js";
import { memoryWith, roomFor } from "../memory.js";

/** A wasm memory never shrinks, so an instance that has grown beyond this is left to the garbage collector. */
const MOST_BYTES_KEPT = 32 * 2 ** 20;
const MOST_PROFILE_BYTES = 2 ** 24;

export type Decoder = `decode_${"jpeg" | "png" | "webp" | "gif" | "bmp"}`;

/** See the folder codecs/. */
type Exports = Record<Decoder, (file: number, size: number) => void> & {
  _initialize(): void;
  malloc(size: number): number;
  free(address: number): void;
  inflate_profile(bytes: number, size: number, profile: number, room: number): number;
  convert_colours(pixels: number, count: number, terms: number, levels: number, steps: number): void;
};

/** The pixels in sRGB, the way up that the file stores them. The image ends at `right` and `bottom`, which may be within a pixel. */
export interface Stored extends Size {
  /** A view of the instance's memory, which is valid only during the call that is given it. */
  pixels: Uint32Array;
  right: number;
  bottom: number;
}

export interface Reader<Result> {
  conversion: Conversion | undefined;
  /** Gives the whole number by which each side is to be reduced. It is called before any pixel is allocated. */
  plan(size: Size): number;
  take(stored: Stored): Result;
}

class Codecs {
  readonly room: number;
  readonly #memory: WebAssembly.Memory;
  readonly #exports: Exports;
  #reader: Reader<void> | undefined;

  constructor(module: WebAssembly.Module, room: number) {
    this.room = room;
    this.#memory = memoryWith(room);
    const host = {
      fail: (address: number) => {
        const rest = new Uint8Array(this.memory, address);
        throw new Error(new TextDecoder().decode(rest.subarray(0, rest.indexOf(0))));
      },
      plan: (width: number, height: number) => this.#reader?.plan({ width, height }),
      deliver: (address: number, width: number, height: number, right: number, bottom: number) => {
        this.#convert(address, width * height, this.#reader?.conversion);
        const pixels = new Uint32Array(this.memory, address, width * height);
        this.#reader?.take({ pixels, width, height, right, bottom });
      },
    };
    // The other imports are for the libraries' own ways to report, which are replaced.
    const imports = stubImports(module, { host, env: { memory: this.#memory } });
    this.#exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    this.#exports._initialize();
  }

  get memory(): ArrayBuffer {
    return this.#memory.buffer;
  }

  decode<Result>(decoder: Decoder, bytes: Uint8Array, reader: Reader<Result>): Result {
    let result: Result | undefined;
    this.#reader = { ...reader, take: (stored) => (result = reader.take(stored)) };
    const file = this.#copyIn(bytes);
    this.#exports[decoder](file, bytes.length);
    this.#exports.free(file);
    this.#reader = undefined;
    return result as Result;
  }

  /** Gives no bytes for a profile that is damaged. */
  inflateProfile(bytes: Uint8Array): Uint8Array {
    // Deflate shrinks nothing more than 1,032 times.
    const room = Math.min(1032 * bytes.length, MOST_PROFILE_BYTES);
    const [source, target] = [this.#copyIn(bytes), this.#allocate(room)];
    const length = this.#exports.inflate_profile(source, bytes.length, target, room);
    const profile = new Uint8Array(this.memory, target, length).slice();
    for (const address of [source, target]) this.#exports.free(address);
    return profile;
  }

  #convert(pixels: number, count: number, conversion: Conversion | undefined): void {
    if (typeof conversion === "function") conversion(new Uint8Array(this.memory, pixels, 4 * count));
    if (typeof conversion !== "object") return;
    const terms = new Float32Array(3 * 256 * 4);
    for (const [channel, curve] of conversion.curves.entries()) {
      const column = conversion.matrix.map((row) => STEPS * at(row, channel));
      for (let level = 0; level < 256; level++) {
        const light = curve(level / 255);
        terms.set(
          column.map((share) => share * light),
          4 * (256 * channel + level),
        );
      }
    }
    const tables = [this.#copyIn(new Uint8Array(terms.buffer)), this.#copyIn(levelsByStep())] as const;
    this.#exports.convert_colours(pixels, count, ...tables, STEPS);
    for (const address of tables) this.#exports.free(address);
  }

  #allocate(size: number): number {
    const address = this.#exports.malloc(size);
    if (address === 0) throw new Error("there is not enough memory");
    return address;
  }

  #copyIn(bytes: Uint8Array): number {
    const address = this.#allocate(bytes.length);
    new Uint8Array(this.memory).set(bytes, address);
    return address;
  }
}

export type { Codecs };

let idle: { deref(): Codecs | undefined } | undefined;

/** `bytes` is the most that the file can take. An instance whose call has thrown is not used again, since the C libraries have not cleaned up. */
export function withCodecs<Result>(module: WebAssembly.Module, bytes: number, use: (codecs: Codecs) => Result): Result {
  const [room, kept] = [roomFor(MOST_BYTES_KEPT + MOST_PROFILE_BYTES + bytes), idle?.deref()];
  const codecs = kept && kept.room >= room ? kept : new Codecs(module, room);
  idle = undefined;
  const result = use(codecs);
  idle = codecs.memory.byteLength > MOST_BYTES_KEPT ? new WeakRef(codecs) : { deref: () => codecs };
  return result;
}
