// Finds a PNG's colour space in its chunks. cICP takes precedence, then iCCP, then sRGB, and last gAMA with cHRM.
import { viewOf } from "../segments.js";
import { readProfile } from "./icc.js";
import { type Chromaticities, D65, fromRgb, SRGB_PRIMARIES, xyzMatrix } from "./primaries.js";
import { type Conversion, type Curve, srgbCurve } from "./srgb.js";

const UNSPECIFIED = 2;

const power =
  (gamma: number): Curve =>
  (value) =>
    value ** gamma;

/** Colour primaries by their numbers in ITU-T H.273. */
const PRIMARIES: Partial<Record<number, Chromaticities>> = {
  1: SRGB_PRIMARIES,
  5: [...D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06],
  6: [...D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07],
  9: [...D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046],
  11: [0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06],
  12: [...D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06],
};

/** The four transfer functions of video are shown with a display's gamma. */
const CURVES: Partial<Record<number, Curve>> = {
  ...Object.fromEntries([1, 6, 14, 15].map((number) => [number, power(2.4)])),
  4: power(2.2),
  5: power(2.8),
  8: power(1),
  13: srgbCurve,
};

function conversion(curve: Curve, primaries: Chromaticities): Conversion | undefined {
  return fromRgb([curve, curve, curve], xyzMatrix(primaries));
}

function namesSpace([primaries, transfer, matrix, isFullRange]: Uint8Array): boolean {
  return primaries !== UNSPECIFIED && transfer !== UNSPECIFIED && matrix === 0 && isFullRange === 1;
}

function fromCodes([primaries = 0, transfer = 0]: Uint8Array): Conversion | undefined {
  const [curve, chromaticities] = [CURVES[transfer], PRIMARIES[primaries]];
  if (curve && chromaticities) return conversion(curve, chromaticities);
  const space = [16, 18].includes(transfer) ? "HDR" : `the colour space ${primaries}/${transfer} of its cICP chunk`;
  throw new Error(`Node cannot convert ${space} to sRGB. Convert it, or pass RGBA pixels`);
}

/** Gives nothing unless the body holds exactly `length` numbers. */
function numbersIn(body: Uint8Array | undefined, length: number): number[] | undefined {
  if (body?.length !== 4 * length) return undefined;
  return Array.from({ length }, (_item, index) => viewOf(body).getUint32(4 * index) / 100_000);
}

function fromGamma(gammaBody: Uint8Array | undefined, primariesBody: Uint8Array | undefined): Conversion | undefined {
  const [gamma] = numbersIn(gammaBody, 1) ?? [];
  const primaries = numbersIn(primariesBody, 8) as Chromaticities | undefined;
  // As in Chromium, primaries without a gamma say nothing, and a gamma near 1 / 2.2 without primaries means sRGB.
  if (!gamma || (!primaries && Math.abs(2.2 * gamma - 1) < 0.05)) return undefined;
  return conversion(power(1 / gamma), primaries ?? SRGB_PRIMARIES);
}

/** `chunk` gives the body of the first chunk of a type. Gives nothing for a file that is taken as sRGB. */
export function pngConversion(
  chunk: (type: string) => Uint8Array | undefined,
  isGrey: boolean,
  inflate: (bytes: Uint8Array) => Uint8Array,
): Conversion | undefined {
  const [codes, packed] = [chunk("cICP"), chunk("iCCP")];
  if (codes && namesSpace(codes)) return fromCodes(codes);
  // The profile's name and the compression method come first.
  const profile = packed && readProfile(inflate(packed.subarray(packed.indexOf(0) + 2)), isGrey ? "GRAY" : "RGB ");
  if (profile) return profile.conversion;
  return chunk("sRGB") ? undefined : fromGamma(chunk("gAMA"), chunk("cHRM"));
}
