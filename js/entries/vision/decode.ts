import { atLeast, type Rules, signal } from "../../util/rules.js";
import { checkOptions } from "../shared/errors.js";
import { PLAIN_BYTES } from "./encoding.js";
import type { Job } from "./jobs/job.js";
import { perform } from "./jobs/perform.js";
import type { Size } from "./limits.js";
import { sample } from "./sampling/sample.js";
import type { DecodedImage, DecodeOptions, ImageSource } from "./types.js";

const RULES: Rules<DecodeOptions> = { maxSize: atLeast(1), signal };

const DECODE_JOB: Job<number, DecodedImage> = {
  name: "decode",
  plan(maxSize) {
    const shrinkage = ({ width, height }: Size) => Math.max(width / maxSize, height / maxSize, 1);
    return {
      shrinkage,
      read(picture) {
        const sizeOf = (side: number) => Math.max(Math.round(side / shrinkage(picture)), 1);
        const size = { width: sizeOf(picture.width), height: sizeOf(picture.height) };
        const layout = { ...size, channels: 4, channelsFirst: false, hasBatch: false };
        return {
          data: new Uint8ClampedArray(sample(picture, { layout, encoding: PLAIN_BYTES }).data.slice().buffer),
          ...size,
        };
      },
    };
  },
};

/** Gives an image's upright pixels as RGBA in sRGB, at its own size or a smaller one. */
export async function decodeImage(image: ImageSource, options: DecodeOptions = {}): Promise<DecodedImage> {
  checkOptions("decodeImage", options, RULES);
  return perform(DECODE_JOB, [], image, options.maxSize ?? Infinity, { signal: options.signal });
}
