import type { ImageFile } from "../header.js";
import type { Size } from "../limits.js";
import type { Picture } from "../sampling/picture.js";
import type { RawImage } from "../types.js";

export interface CapturedFile extends ImageFile {
  bytes: Uint8Array<ArrayBuffer>;
  /** Node's decoders, compiled. */
  codecs?: WebAssembly.Module;
}

export type Drawable = VideoFrame | ImageBitmap;

/**
 * What an image showed when a task was called, in a form that a worker can be handed. The task owns it, but for raw pixels
 * without a `copy`, which are still the caller's.
 */
export type Capture = { raw: RawImage; copy?: ArrayBuffer } | { file: CapturedFile } | { drawable: Drawable };

/** Gives the factor by which an image of this size is going to shrink. */
export type Shrinkage = (upright: Size) => number;

/** The calling thread's part of what differs between browsers and Node. The bundler resolves "#pixels" to one of the two. */
export interface Capturer {
  /** Keeps what an element, a bitmap or a frame shows now. Gives nothing for any other value. */
  snapshot?(image: unknown): Capture | Promise<Capture> | undefined;
  loadCodecs?(): Promise<WebAssembly.Module>;
  /** The end of the list, in an error message, of what an image may be. */
  otherSources: string;
  /** The name and the default URL of the script that a model's worker imports. The path is literal, for bundlers to follow. */
  script: readonly [name: string, url: () => URL];
}

/** The part that runs where the model is. */
export interface Opener {
  /** Gives the image in sRGB. */
  decode(file: CapturedFile, shrinkage: Shrinkage): Picture | Promise<Picture>;
  /** `borrow` gives memory that lasts as long as the picture is used. */
  read?(drawable: Drawable, borrow: (length: number) => Uint8Array): Promise<Picture>;
}
