import type { AudioHost } from "./types.js";

/** Web Audio promises contexts for these rates. */
const [LEAST_RATE, MOST_RATE] = [8000, 96_000];

export const host: AudioHost = {
  decode(bytes, rate) {
    if (typeof OfflineAudioContext === "undefined") return undefined;
    const context = new OfflineAudioContext(1, 1, Math.min(Math.max(rate, LEAST_RATE), MOST_RATE));
    // The decoder detaches the buffer that it is given.
    return context.decodeAudioData(new Uint8Array(bytes).buffer);
  },

  withoutCodecs:
    "without Web Audio, as in a worker, only plain WAV is decoded. Call decodeAudio on the page, or convert it to 16-bit WAV",
  otherSource: "an AudioBuffer",
};
