// Reads a VideoFrame's planes as they are, which takes a fiftieth of the time that drawing it does.
import { at } from "../../../util/values.js";
import { type Affine, chain, IDENTITY, scaling } from "../sampling/affine.js";
import { isOpaque } from "../sampling/kernels.js";
import type { ColourMatrix, Picture, Plane } from "../sampling/picture.js";

export type TurnedFrame = VideoFrame & { rotation?: number; flip?: boolean };

/** A browser whose frames do not tell their rotation may still apply one when it draws them, as for a phone's camera. */
export const hasPlanes = () => typeof VideoFrame === "function" && "rotation" in VideoFrame.prototype;

/** The shares of red and of blue in luma. A browser takes a frame that names no matrix for BT.601. */
const LUMA_SHARES: Partial<Record<string, readonly [number, number]>> = {
  bt709: [0.2126, 0.0722],
  smpte170m: [0.299, 0.114],
  bt470bg: [0.299, 0.114],
};

/** Browsers show video with these primaries and transfer functions as sRGB. */
const LIKE_SRGB: readonly unknown[] = ["bt709", "smpte170m", "iec61966-2-1"];

/** A frame with no colour space is shown as sRGB. In any other, null stands for what has no name, such as Adobe RGB. */
function isShownAsSrgb({ matrix, primaries, transfer }: VideoColorSpace): boolean {
  if (matrix === "rgb") return primaries === "bt709" && transfer === "iec61966-2-1";
  return [primaries, transfer].every((name) => LIKE_SRGB.includes(name) || (name === null && matrix === null));
}

const SWAPPING: ColourMatrix = [
  [0, 0, 1],
  [0, 1, 0],
  [1, 0, 0],
  [0, 0, 0],
];

/** From the upright frame to the stored one, both taken as a unit square, by the frame's rotation. */
const TURNS: Partial<Record<number, Affine>> = {
  90: [0, -1, 1, 0, 0, 1],
  180: [-1, 0, 0, -1, 1, 1],
  270: [0, 1, -1, 0, 1, 0],
};
const MIRROR: Affine = [-1, 0, 0, 1, 1, 0];

function yuvMatrix({ matrix, fullRange }: VideoColorSpace): ColourMatrix | undefined {
  const shares = LUMA_SHARES[matrix ?? "smpte170m"];
  if (!shares) return undefined;
  const [red, blue] = shares;
  const [black, luma, chroma] = fullRange ? [0, 1, 1] : [16, 255 / 219, 255 / 224];
  const [toRed, toBlue, green] = [2 * (1 - red) * chroma, 2 * (1 - blue) * chroma, 1 - red - blue];
  const fromU = [0, (-toBlue * blue) / green, toBlue] as const;
  const fromV = [toRed, (-toRed * red) / green, 0] as const;
  const offset = (channel: number) => -black * luma - 128 * (at(fromU, channel) + at(fromV, channel));
  return [[luma, luma, luma], fromU, fromV, [offset(0), offset(1), offset(2)]];
}

function planesOf(format: string, layouts: readonly PlaneLayout[]): Plane[] {
  const planes = layouts.map(({ offset, stride }): Plane => [offset, stride, layouts.length === 1 ? 4 : 1]);
  if (format !== "NV12") return planes;
  const [offset, stride] = at(planes, 1);
  return [at(planes, 0), [offset, stride, 2], [offset + 1, stride, 2]];
}

/** Gives nothing for a frame that only the browser can convert rightly. */
export async function readPlanes(
  frame: TurnedFrame,
  borrow: (length: number) => Uint8Array,
): Promise<Picture | undefined> {
  const { format, colorSpace, visibleRect, displayWidth: width, displayHeight: height } = frame;
  if (!format || !visibleRect || !isShownAsSrgb(colorSpace)) return undefined;
  const isPacked = /^(RGB|BGR)[AX]$/.test(format);
  const yuv = format === "I420" || format === "NV12" ? yuvMatrix(colorSpace) : undefined;
  if (!isPacked && !yuv) return undefined;

  const data = borrow(frame.allocationSize());
  const stored = { width: visibleRect.width, height: visibleRect.height };
  const turn = chain(frame.flip ? MIRROR : IDENTITY, TURNS[frame.rotation ?? 0] ?? IDENTITY);
  const picture = {
    width,
    height,
    data,
    planes: planesOf(format, await frame.copyTo(data)),
    matrix: format.startsWith("BGR") ? SWAPPING : yuv,
    hasAlpha: false,
    stored,
    toStored: chain(scaling(1 / width, 1 / height), turn, scaling(stored.width, stored.height)),
  };
  // A frame does not say whether its alpha is premultiplied.
  return format.endsWith("A") && !isOpaque(picture) ? undefined : picture;
}
