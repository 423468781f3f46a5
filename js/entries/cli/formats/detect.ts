// Tells an input file's format from its first bytes. Its name plays no part.
import { imageKindOf, otherKindOf, soundKindOf } from "../../shared/files/kinds.js";
import { badInput } from "../failure.js";
import { encodingOf, type InputFile } from "../files.js";

export type Format = "npy" | "sound" | "json" | "image";

/** By the kinds that `otherKindOf` gives. */
const MISTAKES: Record<string, string> = {
  "a model": "is a model. The model comes first, and then its inputs",
  "a ZIP archive": "is a ZIP archive, as .npz files are. Unpack it, and give the files inside",
  "a gzip archive": "is compressed with gzip. Decompress it",
  "a Git LFS pointer": 'is a Git LFS pointer, not the file itself. Run "git lfs pull"',
};

export function formatOf({ bytes, name }: InputFile): Format {
  // Images and sounds that cannot be decoded count too, so that the decoder's error can name them.
  if (imageKindOf(bytes)) return "image";
  if (soundKindOf(bytes)) return "sound";
  const other = otherKindOf(bytes) ?? "";
  if (other === "a .npy array") return "npy";
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes.subarray(0, 4096));
  if (!MISTAKES[other] && /^\s*([[{"\d-]|true|false|null|$)/.test(text)) return "json";
  throw badInput(`${name} ${MISTAKES[other] ?? "is not an image, a .npy file, a WAV file or JSON"}`);
}
