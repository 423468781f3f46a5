// Changes a sound's sample rate, with a polyphase filter.
import { at } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import type { Sound } from "./sound.js";

/** The number of the filter's zero crossings on each side. */
const LOBES = 32;

/** Where the filter halves a tone, as a share of the lower Nyquist frequency. It needs the rest to fall off. */
const CUTOFF = 0.92;

/** Rates with no large common divisor would need more weights than this, so their samples take the nearest phase. */
const MOST_WEIGHTS = 2 ** 20;

/** A sinc under a Blackman window. */
function filter(lobes: number): number {
  if (Math.abs(lobes) >= LOBES) return 0;
  const angle = Math.PI * lobes;
  const window = 0.42 + 0.5 * Math.cos(angle / LOBES) + 0.08 * Math.cos((2 * angle) / LOBES);
  return angle === 0 ? 1 : (window * Math.sin(angle)) / angle;
}

const gcd = (a: number, b: number): number => (b ? gcd(b, a % b) : a);

/** The number of weights is even, and two sums are computed side by side. `at` sees every kind of array, and is slow here. */
function weighted(samples: Float32Array, first: number, weights: Float32Array): number {
  let even = 0;
  let odd = 0;
  for (let tap = 0; tap < weights.length; tap += 2) {
    even += (samples[first + tap] ?? 0) * (weights[tap] ?? 0);
    odd += (samples[first + tap + 1] ?? 0) * (weights[tap + 1] ?? 0);
  }
  return even + odd;
}

/** One sample that is not finite would spread to its neighbours, and then to every score. */
function readFinite(sound: Sound, start: number, end: number): Float32Array {
  const samples = sound.read(start, end);
  for (let index = 0; index < samples.length; index++) {
    if (Number.isFinite(samples[index])) continue;
    throw badInput(`${sound.name} is damaged: its sample ${start + index} is ${at(samples, index)}`);
  }
  return samples;
}

/** Gives the sound at another rate. Before its start and after its end there is silence. */
export function resampled(sound: Sound, rate: number): Sound {
  if (rate === sound.rate) return { ...sound, read: (start, end) => readFinite(sound, start, end) };
  const cutoff = CUTOFF * Math.min(1, rate / sound.rate);
  const reach = Math.ceil(LOBES / cutoff);
  const phases = Math.min(rate / gcd(rate, sound.rate), Math.floor(MOST_WEIGHTS / (2 * reach)));
  const kernels = new Array<Float32Array | undefined>(phases + 1);
  const kernelOf = (phase: number) =>
    new Float32Array(2 * reach).map((_zero, tap) => cutoff * filter((tap + 1 - reach - phase / phases) * cutoff));
  /** The old sample at or before a new one. */
  const before = (index: number) => Math.floor((index * sound.rate) / rate);

  const read = (start: number, end: number) => {
    const first = before(start) + 1 - reach;
    const old = new Float32Array(before(end) + reach + 1 - first);
    const from = Math.max(first, 0);
    old.set(readFinite(sound, from, Math.min(first + old.length, sound.length)), from - first);
    const samples = new Float32Array(end - start);
    for (let index = start; index < end; index++) {
      const whole = before(index);
      const phase = Math.round(((index * sound.rate - whole * rate) * phases) / rate);
      samples[index - start] = weighted(old, whole + 1 - reach - first, (kernels[phase] ??= kernelOf(phase)));
    }
    return samples;
  };
  return { name: sound.name, rate, length: Math.ceil((sound.length * rate) / sound.rate), read };
}
