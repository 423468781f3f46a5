/** As a canvas has it, the point (x, y) goes to (a x + c y + e, b x + d y + f). */
export type Affine = readonly [a: number, b: number, c: number, d: number, e: number, f: number];

export const IDENTITY: Affine = [1, 0, 0, 1, 0, 0];

export const scaling = (x: number, y: number): Affine => [x, 0, 0, y, 0, 0];

export const shift = (x: number, y: number): Affine => [1, 0, 0, 1, x, y];

/** Turns clockwise, as y points down. */
export function rotation(angle: number): Affine {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return [cos, sin, -sin, cos, 0, 0];
}

/** Applies the maps from the first to the last. */
export function chain(...maps: Affine[]): Affine {
  return maps.reduce((first, [a, b, c, d, e, f]) => [
    a * first[0] + c * first[1],
    b * first[0] + d * first[1],
    a * first[2] + c * first[3],
    b * first[2] + d * first[3],
    a * first[4] + c * first[5] + e,
    b * first[4] + d * first[5] + f,
  ]);
}
