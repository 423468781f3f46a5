// Rewrites a JPEG file, so that jpeg-js decodes what browsers do.
import { isFrame, jpegSegments, type Segment, START_OF_SCAN } from "../segments.js";

const [HUFFMAN_TABLES, FIRST_APPLICATION, ADOBE] = [0xc4, 0xe0, 0xee];
const [START_OF_IMAGE, END_OF_IMAGE] = [Buffer.of(0xff, 0xd8), Buffer.of(0xff, 0xd9)];

/** The typical tables of the JPEG standard. A frame of Motion JPEG, as from a webcam, relies on them and has none. */
const TYPICAL_TABLES = Buffer.from(
  [
    "0000010501010101010100000000000000000102030405060708090a0b100002010303020403050504040000017d010203000411",
    "05122131410613516107227114328191a1082342b1c11552d1f02433627282090a161718191a25262728292a3435363738393a43",
    "4445464748494a535455565758595a636465666768696a737475767778797a838485868788898a92939495969798999aa2a3a4a5",
    "a6a7a8a9aab2b3b4b5b6b7b8b9bac2c3c4c5c6c7c8c9cad2d3d4d5d6d7d8d9dae1e2e3e4e5e6e7e8e9eaf1f2f3f4f5f6f7f8f9fa",
    "0100030101010101010101010000000000000102030405060708090a0b1100020102040403040705040400010277000102031104",
    "052131061241510761711322328108144291a1b1c109233352f0156272d10a162434e125f11718191a262728292a35363738393a",
    "434445464748494a535455565758595a636465666768696a737475767778797a82838485868788898a92939495969798999aa2a3",
    "a4a5a6a7a8a9aab2b3b4b5b6b7b8b9bac2c3c4c5c6c7c8c9cad2d3d4d5d6d7d8d9dae2e3e4e5e6e7e8e9eaf2f3f4f5f6f7f8f9fa",
  ].join(""),
  "hex",
);

/** An Adobe segment with version 100, no flags, and no colour transform. jpeg-js refuses CMYK without one. */
const PLAIN_ADOBE = Buffer.from("Adobe\0d\0\0\0\0\0");

/** A grey image's sampling factors mean nothing, but with restart markers they lead jpeg-js past the last row. */
function withoutGreySampling(frame: Uint8Array): Uint8Array {
  return frame[5] === 1 ? Uint8Array.from(frame).fill(0x11, 7, 8) : frame;
}

/** Any marker may be padded with 0xff, but jpeg-js takes a padded restart marker for the end of the scan. */
function withoutPadding(scan: Uint8Array): Uint8Array {
  const text = Buffer.from(scan).toString("latin1");
  return Buffer.from(text.replace(/(?<!\xff)\xff{2,}(?=[\xd0-\xd7])/g, "\xff"), "latin1");
}

function mended(segment: Segment): Segment {
  const { marker, body } = segment;
  if (marker === START_OF_SCAN) return { marker, body: withoutPadding(body) };
  return isFrame(segment) ? { marker, body: withoutGreySampling(body) } : segment;
}

function written({ marker, body }: Segment): Uint8Array[] {
  // The scan's body runs to the end of the file. Its header has 2 bytes for each component.
  const length = marker === START_OF_SCAN ? 6 + 2 * (body[0] ?? 0) : 2 + body.length;
  return [Uint8Array.of(0xff, marker, length >> 8, length & 0xff), body];
}

/** Puts defaults first, which the file's own segments override. Stray bytes and metadata are left out. */
export function repaired(bytes: Uint8Array): Uint8Array {
  const own = [...jpegSegments(bytes)];
  const scan = own.at(-1);
  // jpeg-js would read on past the end, for as many pixels as the file declares.
  if (scan?.marker !== START_OF_SCAN || !Buffer.from(scan.body).includes(END_OF_IMAGE))
    throw new Error("it is cut off");
  const segments = [
    { marker: HUFFMAN_TABLES, body: TYPICAL_TABLES },
    { marker: ADOBE, body: PLAIN_ADOBE },
    ...own.filter(({ marker }) => marker < FIRST_APPLICATION || marker === ADOBE).map(mended),
  ];
  return Buffer.concat([START_OF_IMAGE, ...segments.flatMap(written)]);
}
