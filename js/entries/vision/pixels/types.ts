import type { RawImage } from "../types.js";

export interface ImageFile {
  bytes: Uint8Array;
  /** How messages refer to it. */
  name: string;
  /** Such as "JPEG", if it is a known one. */
  format: string | undefined;
}

/** What differs between browsers and Node. The bundler resolves "#pixels" to one of the two. */
export interface PixelReader {
  /** The upright image, in sRGB. */
  decode(file: ImageFile): RawImage | Promise<RawImage>;
  /** What an element, a bitmap or a frame shows now. Gives nothing for any other value. */
  draw?(image: unknown): RawImage | Promise<RawImage> | undefined;
  readFile?(location: string, name: string): Promise<Uint8Array>;
  /** Ends a message's list of what an image may be. */
  otherSources: string;
}
