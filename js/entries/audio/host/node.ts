import { readFile, stat } from "node:fs/promises";
import { checkFileSize } from "../sound.js";
import type { AudioHost } from "./types.js";

export const host: AudioHost = {
  withoutCodecs: "in Node only plain WAV is decoded. Convert it to 16-bit WAV",

  async readFile(location, name) {
    const path = /^file:/i.test(location) ? new URL(location) : location;
    checkFileSize(name, (await stat(path)).size);
    return readFile(path);
  },
};
