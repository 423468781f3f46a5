import type { ImageFile } from "../header.js";
import type { RawImage } from "../types.js";

/** What differs between browsers and Node. The bundler resolves "#pixels" to one of the two. */
export interface PixelReader {
  /** Gives the upright image, in sRGB. */
  decode(file: ImageFile): RawImage | Promise<RawImage>;
  /** Gives what an element, a bitmap or a frame shows now, or nothing for any other value. */
  draw?(image: unknown): RawImage | Promise<RawImage> | undefined;
  readFile?(location: string, name: string): Promise<Uint8Array>;
  /** The end of the list, in an error message, of what an image may be. */
  otherSources: string;
}
