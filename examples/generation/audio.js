import { readFile } from "node:fs/promises";
import samplerate from "@alexanderolsen/libsamplerate-js";
import decode from "@audio/decode-wav";

/**
 * Gives the samples of a WAV file, with its channels mixed into one.
 * @param {string} path
 * @param {number} rate the samples in a second of the result
 */
export async function readWav(path, rate) {
  const { channelData, sampleRate } = decode(await readFile(path));
  if (!channelData[0]?.length) throw new Error(`${path} has no sound.`);
  const mono = channelData[0].map((_, i) => channelData.reduce((sum, each) => sum + each[i], 0) / channelData.length);
  const converter = await samplerate.create(1, sampleRate, rate);
  try {
    return converter.simple(mono);
  } finally {
    converter.destroy();
  }
}
