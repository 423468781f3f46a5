// Turns whatever holds an image into its pixels, in sRGB.
import { pixels } from "#pixels";
import { publicPart, safeCause } from "../../util/redact.js";
import { bytesOf, describeValue, DETACHED, isDetached, kindOf } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { fromColorSpace } from "./colour/srgb.js";
import { wrapped } from "./errors.js";
import { readHeader } from "./header.js";
import { checkFileSize, checkSize } from "./limits.js";
import type { RawImage } from "./types.js";

const UNNAMED = "The image";

async function decode(bytes: Uint8Array, name: string): Promise<RawImage> {
  if (bytes.length === 0) throw badInput(`${name} is empty`);
  checkFileSize(name, bytes.length);
  const { format, size } = readHeader(bytes);
  if (format === "HTML") throw badInput(`${name} is an HTML page, not an image`);
  if (size) checkSize(name, size);
  try {
    return await pixels.decode({ bytes, name, format });
  } catch (cause) {
    throw wrapped("invalid-input", `${name} cannot be decoded${format ? ` as ${format}` : ""}`, cause);
  }
}

async function decodeLater(reading: Promise<Uint8Array>, name: string, location = ""): Promise<RawImage> {
  const bytes = await reading.catch((cause: unknown) => {
    throw wrapped("fetch-failed", `${name} cannot be read`, safeCause(cause, location));
  });
  return decode(bytes, name);
}

async function readBlob(blob: Blob, name: string): Promise<Uint8Array> {
  checkFileSize(name, blob.size);
  return new Uint8Array(await blob.arrayBuffer());
}

function readRaw({ data, width, height, colorSpace }: RawImage): RawImage {
  if (!Number.isInteger(width) || !Number.isInteger(height)) {
    const found = `${describeValue(width)} and ${describeValue(height)}`;
    throw badInput(`The image's width and height must be whole numbers, not ${found}`);
  }
  checkSize(UNNAMED, { width, height });
  if (!["Uint8Array", "Uint8ClampedArray"].includes(kindOf(data))) {
    throw badInput(`The image's data must be a Uint8Array or a Uint8ClampedArray, not ${describeValue(data)}`);
  }
  if (isDetached(data)) throw badInput(`The image's data ${DETACHED}`);
  if (data.length !== 4 * width * height) {
    throw badInput(`An RGBA image of ${width} x ${height} pixels has ${4 * width * height} bytes, not ${data.length}`);
  }
  return fromColorSpace({ data, width, height }, colorSpace);
}

/** For raw pixels, this gives the image at once and not a promise. */
export function readImage(image: unknown): RawImage | Promise<RawImage> {
  if (isDetached(image)) throw badInput(`${UNNAMED} ${DETACHED}`);
  switch (kindOf(image)) {
    case "Uint8Array":
      return decode(bytesOf(image as Uint8Array), UNNAMED);
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return decode(new Uint8Array(image as ArrayBuffer), UNNAMED);
    case "Blob":
    case "File": {
      const name = (image as Partial<File>).name || UNNAMED;
      return decodeLater(readBlob(image as Blob, name), name);
    }
    case "String":
    case "URL": {
      const location = String(image);
      if (pixels.readFile && !/^(https?|data|blob):/i.test(location)) {
        const name = publicPart(location) || '""';
        return decodeLater(pixels.readFile(location, name), name, location);
      }
      throw badInput("An image is not fetched from a URL. Pass await (await fetch(url)).blob()");
    }
  }
  const drawn = pixels.draw?.(image);
  if (drawn) return drawn;
  if ("data" in Object(image)) return readRaw(image as RawImage);
  const kinds = `a Blob, a file's bytes, RGBA as { data, width, height }, ${pixels.otherSources}`;
  throw badInput(`An image must be ${kinds}, not ${describeValue(image)}`);
}
