import { readFile, stat } from "node:fs/promises";
import { badInput } from "../../shared/errors.js";
import { checkFileSize } from "../limits.js";
import { decodeJpeg } from "./jpeg.js";
import { decodePng } from "./png.js";
import type { PixelReader } from "./types.js";

export const pixels: PixelReader = {
  decode({ bytes, name, format }) {
    if (format === "JPEG") return decodeJpeg(bytes);
    if (format === "PNG") return decodePng(bytes);
    if (!format) throw badInput(`${name} is neither a JPEG nor a PNG`);
    throw badInput(`${name} is ${format}, and in Node only JPEG and PNG are decoded. Convert it, or pass RGBA pixels`);
  },

  async readFile(location, name) {
    const path = /^file:/i.test(location) ? new URL(location) : location;
    try {
      checkFileSize(name, (await stat(path)).size);
      return await readFile(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") throw new Error("no such file", { cause: error });
      throw error;
    }
  },

  otherSources: "a path or a file URL",
};
