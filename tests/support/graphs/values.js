// The tensors of a random graph. One is `{ name, dtype, shape, data }`, with `scale` and `zeroPoint` if it is
// quantized. Weights may have a list of scales, along `axis`.

// Jest makes each use of a global slow.
const { abs, floor, max, min, sqrt } = Math;

export const countOf = (shape) => shape.reduce((a, b) => a * b, 1);

export const isQuantized = (value) => value.scale !== undefined;

/** Gives the function from an element's index to its position along `axis`. */
export function positionAlong(shape, axis) {
  const inner = countOf(shape.slice(axis + 1));
  return (index) => floor(index / inner) % shape[axis];
}

/** What the elements mean. */
export function realsOf(value) {
  const { data, shape, scale, zeroPoint, axis } = value;
  if (!isQuantized(value)) return data;
  const [scales, channel] = axis === undefined ? [[scale], () => 0] : [scale, positionAlong(shape, axis)];
  const reals = new Float32Array(data.length);
  for (let i = 0; i < data.length; i++) reals[i] = (data[i] - zeroPoint) * scales[channel(i)];
  return reals;
}

/** `pinned` is the share of the elements that are the least or the largest, as saturated ones are. */
export function statisticsOf(value) {
  const reals = realsOf(value);
  let [low, high, sum, squares, pinned] = [Infinity, -Infinity, 0, 0, 0];
  for (let i = 0; i < reals.length; i++) {
    low = min(low, reals[i]);
    high = max(high, reals[i]);
    sum += reals[i];
    squares += reals[i] ** 2;
  }
  for (let i = 0; i < reals.length; i++) pinned += reals[i] === low || reals[i] === high ? 1 : 0;
  return {
    low,
    high,
    peak: max(abs(low), abs(high)),
    rms: sqrt(squares / reals.length),
    spread: sqrt(max(squares / reals.length - (sum / reals.length) ** 2, 0)),
    pinned: pinned / reals.length,
  };
}

export function describeValue({ name, dtype, shape, scale, zeroPoint, axis }) {
  const scales = axis === undefined ? `scale ${scale}` : `scales along axis ${axis}`;
  return `${name}: ${dtype}[${shape}]${scale === undefined ? "" : ` (${scales}, zero point ${zeroPoint})`}`;
}
