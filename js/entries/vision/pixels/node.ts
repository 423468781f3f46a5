import { internals } from "../../shared/internals.js";
import { decodeFile } from "../codecs/decode.js";
import type { Size } from "../limits.js";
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

  otherSources: "a path or a file URL",

  script: ["node.images.js", () => new URL("./node.images.js", import.meta.url)],
};
