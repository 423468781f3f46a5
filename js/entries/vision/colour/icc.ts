// Converts a decoded image to sRGB by its ICC profile, as browsers do by themselves.
import { at } from "../../../util/values.js";
import { textOf, viewOf } from "../segments.js";
import { fixedAt, readCurve } from "./icc-curves.js";
import { readTable } from "./icc-table.js";
import { applied, fromRgb, matrixOf, SRGB_TO_XYZ, triple, XYZ_TO_SRGB } from "./primaries.js";
import { type Conversion, levelOf, type Triple } from "./srgb.js";

/** The colour space of a file's samples before they were decoded to RGB, by its name in ICC. */
export type Samples = "GRAY" | "RGB " | "CMYK";

export interface Profile {
  /** It is missing if the profile describes sRGB. */
  conversion: Conversion | undefined;
}

const [TAG_COUNT, TAG_BYTES] = [128, 12];

function findTag(profile: Uint8Array, name: string): Uint8Array | undefined {
  const view = viewOf(profile);
  for (let index = 0; index < view.getUint32(TAG_COUNT); index++) {
    const entry = TAG_COUNT + 4 + index * TAG_BYTES;
    const [start, length] = [view.getUint32(entry + 4), view.getUint32(entry + 8)];
    if (textOf(profile, entry, entry + 4) === name) return profile.subarray(start, start + length);
  }
  return undefined;
}

/** A table is slow, so each colour goes through it only once. */
function byColour(toXyz: (rgb: Triple) => Triple): Conversion {
  return (data) => {
    const view = viewOf(data);
    // The lowest byte marks the colours that are known.
    const known = new Uint32Array(2 ** 24);
    for (let index = 0; index < data.length; index += 4) {
      const colour = view.getUint32(index) >>> 8;
      if (known[colour] === 0) {
        const [red, green, blue] = applied(XYZ_TO_SRGB, toXyz(triple((channel) => at(data, index + channel) / 255)));
        known[colour] = (levelOf(red) << 24) | (levelOf(green) << 16) | (levelOf(blue) << 8) | 1;
      }
      view.setUint32(index, at(known, colour) - 1 + at(data, index + 3));
    }
  };
}

/** Throws a RangeError if the profile is damaged. */
function parse(profile: Uint8Array, samples: Samples): Profile | undefined {
  const [space, isLab] = [textOf(profile, 16, 20), textOf(profile, 20, 24) === "Lab "];
  const isWhole = textOf(profile, 36, 40) === "acsp" && viewOf(profile).getUint32(0) <= profile.length;
  if (!isWhole || (space !== samples && !(space === "RGB " && samples === "GRAY"))) return undefined;

  // The perceptual table comes first, and then the colorimetric one.
  const table = space !== "GRAY" && (findTag(profile, "A2B0") ?? findTag(profile, "A2B1"));
  if (table) {
    const toXyz = readTable(table, space === "CMYK" ? 4 : 3, isLab);
    // A decoder has already mixed the black ink into the other three. Chromium also converts from that result.
    return { conversion: byColour(space === "CMYK" ? (rgb) => toXyz([...rgb.map((value) => 1 - value), 0]) : toXyz) };
  }
  if (isLab) return undefined;
  const tag = (name: string) => findTag(profile, name) ?? new Uint8Array();
  const curves = triple((channel) => readCurve(tag(`${space === "GRAY" ? "k" : "rgb".charAt(channel)}TRC`)).curve);
  const toXyz =
    space === "GRAY" ? SRGB_TO_XYZ : matrixOf((row, column) => fixedAt(tag(`${"rgb".charAt(column)}XYZ`), 8 + 4 * row));
  return { conversion: fromRgb(curves, toXyz) };
}

/** Gives nothing for a profile that is damaged or is for other samples. Browsers show such a file as if it had none. */
export function readProfile(profile: Uint8Array, samples: Samples): Profile | undefined {
  try {
    return parse(profile, samples);
  } catch (error) {
    if ((error as Error).name !== "RangeError") throw error;
    return undefined;
  }
}
