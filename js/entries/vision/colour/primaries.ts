// Relates RGB colour spaces to sRGB through XYZ under the white D50, as ICC profiles do.
import { type Conversion, type Curve, type Matrix, srgbCurve, type Triple } from "./srgb.js";

type Index = 0 | 1 | 2;

/** The x and y of a white point, and then those of red, green and blue. */
export type Chromaticities = readonly [number, number, number, number, number, number, number, number];

export const D50: Triple = [0.9642, 1, 0.8249];
export const D65 = [0.3127, 0.329] as const;
export const SRGB_PRIMARIES: Chromaticities = [...D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06];

/** This matrix takes XYZ to the cone responses that Bradford's method scales to change the white point. */
const BRADFORD: Matrix = [
  [0.8951, 0.2664, -0.1614],
  [-0.7502, 1.7135, 0.0367],
  [0.0389, -0.0685, 1.0296],
];

export const triple = <T>(make: (index: Index) => T): Triple<T> => [make(0), make(1), make(2)];
export const matrixOf = (make: (row: Index, column: Index) => number): Matrix =>
  triple((row) => triple((column) => make(row, column)));

const dot = (a: Triple, b: Triple) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = ([a, b, c]: Triple, [d, e, f]: Triple): Triple => [b * f - c * e, c * d - a * f, a * e - b * d];

export const applied = (matrix: Matrix, colour: Triple): Triple => triple((row) => dot(matrix[row], colour));

function product(a: Matrix, b: Matrix): Matrix {
  return matrixOf((row, column) => dot(a[row], [b[0][column], b[1][column], b[2][column]]));
}

function inverse([a, b, c]: Matrix): Matrix {
  const columns = [cross(b, c), cross(c, a), cross(a, b)] as const;
  return matrixOf((row, column) => columns[column][row] / dot(a, columns[0]));
}

/** Gives the matrix from linear RGB to XYZ. */
export function xyzMatrix([whiteX, whiteY, redX, redY, greenX, greenY, blueX, blueY]: Chromaticities): Matrix {
  const white: Triple = [whiteX / whiteY, 1, (1 - whiteX - whiteY) / whiteY];
  const primaries: Matrix = [
    [redX, greenX, blueX],
    [redY, greenY, blueY],
    [1 - redX - redY, 1 - greenX - greenY, 1 - blueX - blueY],
  ];
  const strengths = applied(inverse(primaries), white);
  const underOwnWhite = matrixOf((row, column) => primaries[row][column] * strengths[column]);
  const [from, to] = [applied(BRADFORD, white), applied(BRADFORD, D50)];
  const scaled = matrixOf((row, column) => (BRADFORD[row][column] * to[row]) / from[row]);
  return product(product(inverse(BRADFORD), scaled), underOwnWhite);
}

export const SRGB_TO_XYZ = xyzMatrix(SRGB_PRIMARIES);
export const XYZ_TO_SRGB = inverse(SRGB_TO_XYZ);

/** Profiles of sRGB itself differ by this much from the formulas, and from each other. */
const ROUNDING = 0.002;

function isSrgbCurve(curve: Curve): boolean {
  const values = Array.from({ length: 256 }, (_item, level) => level / 255);
  return values.every((value) => Math.abs(curve(value) - srgbCurve(value)) <= ROUNDING * (value + 0.05));
}

/** Gives nothing for sRGB itself, or if the primaries are degenerate. */
export function fromRgb(curves: Triple<Curve>, toXyz: Matrix): Conversion | undefined {
  const matrix = product(XYZ_TO_SRGB, toXyz);
  const isIdentity = matrix.every((row, y) => row.every((value, x) => Math.abs(value - Number(x === y)) <= ROUNDING));
  if (!matrix.flat().every(Number.isFinite) || (isIdentity && curves.every(isSrgbCurve))) return undefined;
  return { curves, matrix };
}
