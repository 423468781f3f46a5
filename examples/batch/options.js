// Reads the options of the two programs.

export const QUEUE_OPTIONS = /** @type {const} */ ({
  redis: { type: "string", default: process.env.REDIS_URL || "redis://127.0.0.1:6379" },
  queue: { type: "string", default: "classify" },
});

/**
 * @param {string} name
 * @param {string} text
 */
export function positiveInteger(name, text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`--${name} must be a whole number from 1 up, not "${text}"`);
}

/** @param {string | undefined} text */
export function readRange(text) {
  const range = text?.split(",").map((part) => (part.trim() ? Number(part) : NaN));
  if (!range || (range.length === 2 && range.every(Number.isFinite))) return range;
  throw new Error(`--range must be two numbers, as in --range=-1,1, not "${text}"`);
}
