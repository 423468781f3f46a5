// Takes what an image shows from whatever holds it, on the calling thread and with as little work as it can.
import { capturer } from "#pixels";
import { describeValue, DETACHED, isDetached, kindOf } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { otherKindOf } from "../shared/files/kinds.js";
import { type FileRules, withFile } from "../shared/files/read.js";
import { UNNAMED } from "./errors.js";
import { readHeader } from "./header.js";
import { checkSize } from "./limits.js";
import type { Capture } from "./pixels/types.js";
import { takeBytes } from "./sampling/buffers.js";
import type { RawImage } from "./types.js";

const FILE_RULES: FileRules = { unnamed: UNNAMED, mostMebibytes: 512 };

async function captureFile(given: Uint8Array, name: string, isBorrowed: boolean): Promise<Capture> {
  const { format, size } = readHeader(given);
  const other = format ? undefined : otherKindOf(given);
  // Of plain text, the decoder's message says more.
  if (other && other !== "text") throw badInput(`${name} is ${other}, not an image`);
  if (size) checkSize(name, size);
  const bytes = isBorrowed ? new Uint8Array(given) : (given as Uint8Array<ArrayBuffer>);
  const codecs = await capturer.loadCodecs?.();
  return { file: { bytes, name, format, size, ...(codecs && { codecs }) } };
}

function captureRaw({ data, width, height, colorSpace = "srgb" }: RawImage, copies: boolean): Capture {
  if (!Number.isInteger(width) || !Number.isInteger(height)) {
    const found = `${describeValue(width)} and ${describeValue(height)}`;
    throw badInput(`The image's width and height must be whole numbers, not ${found}`);
  }
  checkSize(UNNAMED, { width, height });
  if (!["Uint8Array", "Uint8ClampedArray"].includes(kindOf(data))) {
    throw badInput(`The image's data must be a Uint8Array or a Uint8ClampedArray, not ${describeValue(data)}`);
  }
  if (isDetached(data)) throw badInput(`The image's data ${DETACHED}`);
  const count = width * height;
  if (data.length !== 4 * count && data.length !== 3 * count) {
    const lengths = `${4 * count} bytes as RGBA or ${3 * count} as RGB, not ${data.length}`;
    throw badInput(`An image of ${width} x ${height} pixels has ${lengths}`);
  }
  if (colorSpace !== "srgb" && (colorSpace !== "display-p3" || data.length !== 4 * count)) {
    throw badInput(
      `The image's colorSpace must be "srgb" or, for RGBA, "display-p3", not ${describeValue(colorSpace)}`,
    );
  }
  if (!copies) return { raw: { data, width, height, colorSpace } };
  const copy = takeBytes(data.length);
  copy.set(data);
  return { raw: { data: copy, width, height, colorSpace }, copy: copy.buffer };
}

/** Raw pixels are captured at once, not as a promise. Unless it `copies` them, they must be read before any wait. */
export function captureImage(image: unknown, copies: boolean): Capture | Promise<Capture> {
  const capture = withFile(image, FILE_RULES, captureFile) ?? capturer.snapshot?.(image);
  if (capture) return capture;
  if ("data" in Object(image)) return captureRaw(image as RawImage, copies);
  const kinds = `a Blob, a file's bytes, RGBA or RGB as { data, width, height }, ${capturer.otherSources}`;
  throw badInput(`An image must be ${kinds}, not ${describeValue(image)}`);
}
