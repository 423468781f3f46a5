import { readFile, stat } from "node:fs/promises";
import { internals } from "../../shared/internals.js";
import { decodeFile } from "../codecs/decode.js";
import { checkFileSize, type Size } from "../limits.js";
import { pictureOf } from "../sampling/picture.js";
import { toRegion } from "../sampling/view.js";
import type { Capturer, Opener } from "./types.js";

/** The path is literal, for bundlers to follow. */
const codecsUrl = () => new URL("./wasm/codecs.wasm", import.meta.url);

/** A file is reduced as if the tensor had at least this many pixels on a side. More would save no time, and lose accuracy. */
const LEAST_SIDE = 128;

let codecs: WebAssembly.Module | undefined;

export const opener: Opener = {
  decode(file, shrinkage) {
    const bounded = (size: Size) => Math.min(shrinkage(size), size.width / LEAST_SIDE, size.height / LEAST_SIDE);
    const { full, box, ...decoded } = decodeFile(file.codecs as WebAssembly.Module, file, bounded);
    return { ...pictureOf(decoded), ...full, toStored: toRegion(box, full) };
  },
};

export const capturer: Capturer = {
  loadCodecs: async () => (codecs ??= await internals().compileFile("codecs.wasm", codecsUrl)),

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

  script: ["node.images.js", () => new URL("./node.images.js", import.meta.url)],
};
