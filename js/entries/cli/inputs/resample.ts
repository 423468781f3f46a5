// Changes a sound's sample rate.
import { at } from "../../../util/values.js";

/** The number of the filter's zero crossings on each side. */
const LOBES = 32;

/** The share of the lower Nyquist frequency that is kept. The filter needs the rest to fall off. */
const PASSBAND = 0.92;

/** A sinc under a Blackman window. */
function filter(lobes: number): number {
  const angle = Math.PI * lobes;
  const window = 0.42 + 0.5 * Math.cos(angle / LOBES) + 0.08 * Math.cos((2 * angle) / LOBES);
  return angle === 0 ? 1 : (window * Math.sin(angle)) / angle;
}

/** Gives `count` resampled samples, from the sample `start` on. Each new sample spans `step` old ones. */
export function resample(samples: Float64Array, step: number, start: number, count: number): Float64Array {
  if (step === 1) return samples.subarray(start, start + count);
  const cutoff = PASSBAND * Math.min(1, 1 / step);
  return new Float64Array(count).map((_zero, index) => {
    const centre = (start + index) * step;
    const last = Math.min(centre + LOBES / cutoff, samples.length - 1);
    let sum = 0;
    for (let source = Math.max(Math.ceil(centre - LOBES / cutoff), 0); source <= last; source++) {
      sum += at(samples, source) * filter((source - centre) * cutoff);
    }
    return sum * cutoff;
  });
}
