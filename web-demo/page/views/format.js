// Writes numbers for people.

/** @param {number} value */
export const number = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} milliseconds */
export const duration = (milliseconds) =>
  `${milliseconds.toFixed(milliseconds < 1 ? 2 : milliseconds < 100 ? 1 : 0)} ms`;

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export const count = (amount, noun) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {{ dtype: string, shape: readonly number[] | null }} tensor */
export const tensorType = ({ dtype, shape }) =>
  shape ? `${dtype}[${shape.map((each) => (each < 0 ? "any" : each)).join(", ")}]` : `${dtype}, shape unknown`;
