import { abortable } from "../../util/abort.js";
import { pacer } from "../../util/pacer.js";
import { type Rules, signal } from "../../util/rules.js";
import { badInput, badOption, checkOptions } from "../shared/errors.js";
import { resampled } from "./resample.js";
import { checkLength, RATE_RULE } from "./sound.js";
import { readSound } from "./source.js";
import type { AudioSource, DecodeAudioOptions } from "./types.js";

const RULES: Rules<DecodeAudioOptions> = { sampleRate: RATE_RULE, signal };

/** About this many samples, old or new, are converted between two chances for other tasks to run. */
const BLOCK = 2 ** 16;

/** Gives a sound's samples at a rate, with its channels averaged into one. Full scale is -1 to 1. */
export async function decodeAudio(source: AudioSource, options: DecodeAudioOptions): Promise<Float32Array<ArrayBuffer>>;
export async function decodeAudio(
  source: AudioSource,
  options: Partial<DecodeAudioOptions> = {},
): Promise<Float32Array<ArrayBuffer>> {
  checkOptions("decodeAudio", options, RULES);
  const { sampleRate, signal } = options;
  if (!sampleRate) throw badOption('decodeAudio: the option "sampleRate" must give the rate that is wanted, in Hz');
  signal?.throwIfAborted();
  const original = await abortable(readSound(source, sampleRate), signal);
  const sound = resampled(original, sampleRate);
  if (sound.length === 0) throw badInput(`${sound.name} has no samples`);
  checkLength(sound.name, sound.length, sampleRate);

  const samples = new Float32Array(sound.length);
  const step = Math.ceil(BLOCK * Math.min(1, sampleRate / original.rate));
  const pace = pacer(signal);
  for (let start = 0; start < sound.length; start += step) {
    await pace();
    samples.set(sound.read(start, Math.min(start + step, sound.length)), start);
  }
  return samples;
}
