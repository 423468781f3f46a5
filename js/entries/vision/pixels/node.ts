import { readFile, stat } from "node:fs/promises";
import { internals } from "../../shared/internals.js";
import { decodeFile } from "../codecs/decode.js";
import { checkFileSize } from "../limits.js";
import type { PixelReader } from "./types.js";

/** The path is literal, for bundlers to follow. */
const codecsUrl = () => new URL("./wasm/codecs.wasm", import.meta.url);

let codecs: WebAssembly.Module | undefined;

export const pixels: PixelReader = {
  async decode(file) {
    // The caller may reuse its bytes as soon as this returns.
    const own = codecs ? file : { ...file, bytes: new Uint8Array(file.bytes) };
    codecs ??= await internals().compileFile("codecs.wasm", codecsUrl);
    return decodeFile(codecs, own, () => 1);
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
