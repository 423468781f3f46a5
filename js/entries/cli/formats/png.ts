// Writes a map of classes as a PNG with a palette, so that one file is both a picture and the exact numbers.
import { deflateSync, gzipSync } from "node:zlib";
import type { Segmentation } from "#vision";

const SIGNATURE = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
const [BIT_DEPTH, WITH_PALETTE] = [8, 3];

/** Black, white, and then colours that lie far from their neighbours'. No two are the same. */
const PALETTE = Buffer.from(
  Array.from({ length: 256 }, (_item, index) =>
    index === 1 ? [255, 255, 255] : [index * 113, index * 157, index * 43].map((level) => level % 256),
  ).flat(),
);

function bigEndian(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function chunk(type: string, ...parts: Uint8Array[]): Buffer {
  const body = Buffer.concat([Buffer.from(type), ...parts]);
  // A gzip stream ends with the same checksum, which `zlib.crc32` gives only from Node 20.15 on.
  const checksum = gzipSync(body, { level: 0 }).subarray(-8, -4).reverse();
  return Buffer.concat([bigEndian(body.length - 4), body, checksum]);
}

export function writeMask({ width, height, classes }: Segmentation): Buffer[] {
  // Each row starts with a 0, which says that it is not filtered.
  const rows = Buffer.alloc((width + 1) * height);
  for (let y = 0; y < height; y++) rows.set(classes.subarray(y * width, (y + 1) * width), y * (width + 1) + 1);
  return [
    SIGNATURE,
    chunk("IHDR", bigEndian(width), bigEndian(height), Uint8Array.of(BIT_DEPTH, WITH_PALETTE, 0, 0, 0)),
    chunk("PLTE", PALETTE),
    chunk("IDAT", deflateSync(rows)),
    chunk("IEND"),
  ];
}
