// Takes what an image shows from whatever holds it, on the calling thread and with as little work as it can.
import { capturer } from "#pixels";
import { publicPart, safeCause } from "../../util/redact.js";
import { bytesOf, describeValue, DETACHED, isDetached, kindOf } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { UNNAMED, wrapped } from "./errors.js";
import { readHeader } from "./header.js";
import { checkFileSize, checkSize } from "./limits.js";
import type { Capture } from "./pixels/types.js";
import { takeBytes } from "./sampling/buffers.js";
import type { RawImage } from "./types.js";

async function captureFile(bytes: Uint8Array<ArrayBuffer>, name: string): Promise<Capture> {
  if (bytes.length === 0) throw badInput(`${name} is empty`);
  checkFileSize(name, bytes.length);
  const { format, size } = readHeader(bytes);
  if (format === "HTML") throw badInput(`${name} is an HTML page, not an image`);
  if (size) checkSize(name, size);
  const codecs = await capturer.loadCodecs?.();
  return { file: { bytes, name, format, ...(codecs && { codecs }) } };
}

function captureBytes(bytes: Uint8Array): Promise<Capture> {
  checkFileSize(UNNAMED, bytes.length);
  return captureFile(new Uint8Array(bytes), UNNAMED);
}

async function captureLater(reading: Promise<Uint8Array<ArrayBuffer>>, name: string, location = ""): Promise<Capture> {
  const bytes = await reading.catch((cause: unknown) => {
    throw wrapped("fetch-failed", `${name} cannot be read`, safeCause(cause, location));
  });
  return captureFile(bytes, name);
}

async function readBlob(blob: Blob, name: string): Promise<Uint8Array<ArrayBuffer>> {
  checkFileSize(name, blob.size);
  return new Uint8Array(await blob.arrayBuffer());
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
  if (isDetached(image)) throw badInput(`${UNNAMED} ${DETACHED}`);
  switch (kindOf(image)) {
    case "Uint8Array":
      return captureBytes(bytesOf(image as Uint8Array));
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return captureBytes(new Uint8Array(image as ArrayBuffer));
    case "Blob":
    case "File": {
      const name = (image as Partial<File>).name || UNNAMED;
      return captureLater(readBlob(image as Blob, name), name);
    }
    case "String":
    case "URL": {
      const location = String(image);
      if (capturer.readFile && !/^(https?|data|blob):/i.test(location)) {
        const name = publicPart(location) || '""';
        return captureLater(capturer.readFile(location, name), name, location);
      }
      throw badInput("An image is not fetched from a URL. Pass await (await fetch(url)).blob()");
    }
  }
  const snapshot = capturer.snapshot?.(image);
  if (snapshot) return snapshot;
  if ("data" in Object(image)) return captureRaw(image as RawImage, copies);
  const kinds = `a Blob, a file's bytes, RGBA or RGB as { data, width, height }, ${capturer.otherSources}`;
  throw badInput(`An image must be ${kinds}, not ${describeValue(image)}`);
}
