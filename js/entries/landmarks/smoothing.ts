// Steadies landmarks from frame to frame with the 1€ filter (Casiez, Roussel and Vogel, 2012): a low-pass filter that lets
// more through as a point moves faster.

export interface Filter {
  /** The cutoff at rest, in hertz. */
  cutoff: number;
  /** What a speed of one subject's size, or one metre, in a second adds to the cutoff. */
  beta: number;
}

/** A filter's memory of each value. */
export interface Steadied {
  values: Float32Array;
  raw: Float32Array;
  speeds: Float32Array;
}

const SPEED_CUTOFF = 1;

/** The share that a new value has in a low-pass filter. */
const shareAt = (cutoff: number, seconds: number) => 1 / (1 + 1 / (2 * Math.PI * cutoff * seconds));

/** `size` is that of the subject, and `seconds` the time since `before`. */
export function steady(
  filter: Filter,
  raw: Float32Array,
  before: Steadied | undefined,
  seconds: number,
  size: number,
): Steadied {
  const [values, speeds] = [raw.slice(), new Float32Array(raw.length)];
  if (!before || !(seconds > 0 && size > 0)) return { values, raw, speeds };
  const speedShare = shareAt(SPEED_CUTOFF, seconds);
  for (let index = 0; index < raw.length; index++) {
    const [value, last, lastSpeed] = [
      raw[index] as number,
      before.values[index] as number,
      before.speeds[index] as number,
    ];
    const speed = lastSpeed + speedShare * ((value - (before.raw[index] as number)) / (size * seconds) - lastSpeed);
    speeds[index] = speed;
    values[index] = last + shareAt(filter.cutoff + filter.beta * Math.abs(speed), seconds) * (value - last);
  }
  return { values, raw, speeds };
}
