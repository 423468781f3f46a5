// Tells an input file's format from its first bytes. Its name plays no part.
import { badInput } from "../failure.js";
import { encodingOf, type InputFile } from "../files.js";

export type Format = "npy" | "wav" | "json" | "image";

/* eslint-disable no-control-regex -- these are binary signatures */
const FORMATS: readonly (readonly [RegExp, Format])[] = [
  [/^\x93NUMPY/, "npy"],
  [/^RIFF.{4}WAVE/s, "wav"],
  // Image formats that cannot be decoded are here too, so that the decoder's error can name them.
  [/^(\xff\xd8|\x89PNG|GIF8|RIFF.{4}WEBP|BM|II\*\0|MM\0\*|.{4}ftyp(avi|hei|hev|m[is]f1))/s, "image"],
];

const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [/^.{4}(TFL3|CIR0)/s, "is a model. The model comes first, and then its inputs"],
  [/^PK\x03\x04/, "is a ZIP archive, as .npz files are. Unpack it, and give the files inside"],
  [/^\x1f\x8b/, "is compressed with gzip. Decompress it"],
  [/^(RIFX|RF64)/, "is a big-endian or 64-bit WAV file. Convert it to a plain one"],
  [/^(ID3|\xff[\xe2-\xfb]|fLaC|OggS|FORM|caff|.{4}ftypM4A)/s, "is audio, but not WAV. Convert it to WAV"],
  [/^version https:\/\/git-lfs/, 'is a Git LFS pointer, not the file itself. Run "git lfs pull"'],
];
/* eslint-enable no-control-regex */

export function formatOf({ bytes, name }: InputFile): Format {
  const head = bytes.toString("latin1", 0, 64);
  const format = FORMATS.find(([signature]) => signature.test(head))?.[1];
  if (format) return format;
  const mistake = MISTAKES.find(([signature]) => signature.test(head))?.[1];
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes.subarray(0, 4096));
  if (!mistake && /^\s*([[{"\d-]|true|false|null|$)/.test(text)) return "json";
  throw badInput(`${name} ${mistake ?? "is not a JPEG or PNG image, a .npy file, a WAV file or JSON"}`);
}
