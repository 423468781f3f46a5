// Tells an input file's format from its first bytes. Its name plays no part.
import { soundKindOf } from "../../audio/file-kind.js";
import { readHeader } from "../../vision/header.js";
import { badInput } from "../failure.js";
import { encodingOf, type InputFile } from "../files.js";

export type Format = "npy" | "sound" | "json" | "image";

/* eslint-disable no-control-regex -- these are binary signatures */
const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [/^.{4}(TFL3|CIR0)/s, "is a model. The model comes first, and then its inputs"],
  [/^PK\x03\x04/, "is a ZIP archive, as .npz files are. Unpack it, and give the files inside"],
  [/^\x1f\x8b/, "is compressed with gzip. Decompress it"],
  [/^version https:\/\/git-lfs/, 'is a Git LFS pointer, not the file itself. Run "git lfs pull"'],
];
/* eslint-enable no-control-regex */

export function formatOf({ bytes, name }: InputFile): Format {
  const head = bytes.toString("latin1", 0, 64);
  if (head.startsWith("\x93NUMPY")) return "npy";
  // Images and sounds that cannot be decoded count too, so that the decoder's error can name them.
  const { format } = readHeader(bytes);
  if (format && format !== "HTML" && format !== "SVG") return "image";
  if (soundKindOf(bytes)) return "sound";
  const mistake = MISTAKES.find(([signature]) => signature.test(head))?.[1];
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes.subarray(0, 4096));
  if (!mistake && /^\s*([[{"\d-]|true|false|null|$)/.test(text)) return "json";
  throw badInput(`${name} ${mistake ?? "is not an image, a .npy file, a WAV file or JSON"}`);
}
