import type { AudioHost } from "./types.js";

export const host: AudioHost = {
  withoutCodecs: "in Node only plain WAV is decoded. Convert it to 16-bit WAV",
  otherSource: "a path",
};
