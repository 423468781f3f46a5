import { inflateSync } from "node:zlib";
import { PNG } from "pngjs";
import { pngConversion } from "../colour/png-chunks.js";
import { pngChunks, viewOf } from "../segments.js";
import type { RawImage } from "../types.js";
import { upright } from "./orientation.js";

/** The number of samples in a pixel, by PNG's colour type. */
const SAMPLES_PER_PIXEL: Partial<Record<number, number>> = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 };
const GREY_TYPES = [0, 4];

/** pngjs inflates an interlaced file without a bound, and silently fills in missing data in any other file. */
function checkDataLength(header: DataView, data: Uint8Array[]): void {
  const [width, height, isInterlaced] = [header.getUint32(0), header.getUint32(4), header.getUint8(12) !== 0];
  const [depth, samples] = [header.getUint8(8), SAMPLES_PER_PIXEL[header.getUint8(9)]];
  if (!samples || depth > 16) throw new Error("its header is damaged");
  const least = height * (1 + Math.ceil((width * samples * depth) / 8));
  // Interlacing makes about twice the rows, each with a filter's byte and up to a byte of padding.
  const most = least + (isInterlaced ? 4 * height + 16 : 0);
  let length;
  try {
    ({ length } = inflateSync(Buffer.concat(data), { maxOutputLength: most }));
  } catch (cause) {
    throw new Error("its data is damaged, or longer than its size allows", { cause });
  }
  if (length < least) throw new Error("its data is cut off");
}

export function decodePng(bytes: Uint8Array): RawImage {
  const chunks = [...pngChunks(bytes)];
  const bodies = (wanted: string) => chunks.filter(({ type }) => type === wanted).map(({ body }) => body);
  const [first, last] = [chunks[0], chunks.at(-1)];
  if (last?.type !== "IEND") throw new Error("it is cut off");
  // pngjs would obey a second header, whose size has not been checked.
  if (first?.type !== "IHDR" || first.body.length !== 13 || bodies("IHDR").length > 1) {
    throw new Error("its header is damaged");
  }
  checkDataLength(viewOf(first.body), bodies("IDAT"));
  // pngjs also refuses bytes after the end, which viewers ignore.
  const image = PNG.sync.read(Buffer.from(bytes.buffer, bytes.byteOffset, last.end));
  // Browsers ignore an orientation or a colour space that comes after the pixels.
  const leading = (wanted: string) => {
    const chunk = chunks.find(({ type }) => type === wanted || type === "IDAT");
    return chunk?.type === wanted ? chunk.body : undefined;
  };
  const convert = pngConversion(leading, GREY_TYPES.includes(viewOf(first.body).getUint8(9)));
  return upright(convert?.(image) ?? image, leading("eXIf"));
}
