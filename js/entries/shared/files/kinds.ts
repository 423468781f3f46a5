// Tells from a file's first bytes which kind of image or sound it holds, or what else it is.

/** Each pattern is matched against the first bytes, one character for each. */
type Table = readonly (readonly [signature: RegExp, kind: string])[];

/* eslint-disable no-control-regex -- these are binary signatures */
const IMAGES: Table = [
  [/^\xff\xd8\xff/, "JPEG"],
  [/^\x89PNG\r\n/, "PNG"],
  [/^GIF8[79]a/, "GIF"],
  [/^RIFF.{4}WEBP/s, "WebP"],
  [/^BM.{13}\0\0\0/s, "BMP"],
  [/^.{4}ftyp(.{4}){0,6}avi[fs]/s, "AVIF"],
  [/^.{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)/s, "HEIC"],
  [/^(II\*\0|MM\0\*)/, "TIFF"],
  [/^(\xff\n|\0\0\0\fJXL )/, "JPEG XL"],
  [/^(\xef\xbb\xbf)?\s*(?!<!doctype html)(<[?!].*)?<svg/is, "SVG"],
];

const SOUNDS: Table = [
  [/^RIFF.{4}WAVE/s, "WAV"],
  [/^(RIFX|RF64|BW64).{4}WAVE/s, "a big-endian or 64-bit WAV file"],
  [/^\xff[\xf0\xf1\xf8\xf9]/, "AAC"],
  [/^(ID3|\xff[\xe2-\xfd])/, "MP3"],
  [/^fLaC/, "FLAC"],
  [/^OggS/, "Ogg"],
  [/^.{4}ftyp/s, "MP4 or M4A"],
  [/^\x1a\x45\xdf\xa3/, "WebM or Matroska"],
  [/^FORM.{4}AIF/s, "AIFF"],
  [/^caff/, "CAF"],
  [/^#!AMR/, "AMR"],
];

const OTHERS: Table = [
  [/^.{4}(TFL3|CIR0)/s, "a model"],
  [/^MThd/, "a MIDI score"],
  [/^\x93NUMPY/, "a .npy array"],
  [/^PK\x03\x04/, "a ZIP archive"],
  [/^\x1f\x8b/, "a gzip archive"],
  [/^%PDF/, "a PDF document"],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer"],
  [/^(\xef\xbb\xbf)?\s*<(!doctype html|html)/i, "an HTML page"],
  [/^(\xef\xbb\xbf)?\s*(\{\s*"|\[)/, "JSON"],
  [/^(\xef\xbb\xbf|\xff\xfe.\0|\xfe\xff\0|[\t\n\r -~]+$)/, "text"],
];
/* eslint-enable no-control-regex */

function find(table: Table, bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 512));
  return table.find(([signature]) => signature.test(head))?.[1];
}

export const imageKindOf = (bytes: Uint8Array): string | undefined => find(IMAGES, bytes);

/** Ask `imageKindOf` first, since a photo can be in MP4's container. */
export const soundKindOf = (bytes: Uint8Array): string | undefined => find(SOUNDS, bytes);

export const otherKindOf = (bytes: Uint8Array): string | undefined => find(OTHERS, bytes);
