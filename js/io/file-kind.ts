// Says what a file is when it is not a model, so that the error points at the real mistake.
import type { ModelFile } from "./source.js";

/** A file is known by this many bytes at its start. src/formats/format.h has the same number. */
export const HEAD_BYTES = 512;

const UNPACK = "Unpack it, and load the .tflite or .onnx file inside";
const CONVERT = "Convert it to TFLite or ONNX";

/** Each pattern is matched against the first bytes, one character for each. */
/* eslint-disable no-control-regex -- these are binary signatures */
const KINDS: readonly (readonly [RegExp, string])[] = [
  [/^\x1f\x8b/, `is compressed with gzip. Decompress it, or serve it with "Content-Encoding: gzip"`],
  [/^\x28\xb5\x2f\xfd/, `is compressed with Zstandard. Decompress it, or serve it with "Content-Encoding: zstd"`],
  [/^\x78[\x01\x5e\x9c\xda]/, "is compressed with zlib. Decompress it"],
  [/^\xfd7zXZ/, "is compressed with xz. Decompress it"],
  [/^BZh\d/, "is compressed with bzip2. Decompress it"],
  [/^7z\xbc\xaf/, `is a compressed 7-Zip archive. ${UNPACK}`],
  [
    /^\0{0,4}PK[\x03\x05]/,
    `is a compressed ZIP archive, as .task, .keras and .pt files are too. ${UNPACK}, or give a .task to loadLandmarker`,
  ],
  [/^.{257}ustar/s, `is a tar archive. ${UNPACK}`],
  [/^.{4}ORTM/s, "is in onnxruntime's own ORT format. Load the .onnx file from which it was made"],
  [/^\x89HDF/, `is an HDF5 (Keras) file. ${CONVERT}`],
  [/^(\xff\xd8\xff|\x89PNG|GIF8|BM.{13}\0\0\0|RIFF|ID3|OggS|fLaC|.{4}ftyp)/s, "is an image or a sound, not a model"],
  [/^GGUF/, "is a GGUF model, not a TFLite or an ONNX one"],
  [/^.{4}\0{4}\{/s, "is a safetensors file, which holds weights but no model. See loadBert and loadSafetensors"],
  [
    /^(\x08[\x80-\xff]{0,4}[\0-\x7f])*\x10[\x01-\x1f][\x22\x2a\x32\x3a\x42\x4a\x52\x5a]/,
    "is an ONNX tensor, such as a test's input, not a model",
  ],
];
/* eslint-enable no-control-regex */

/** These are matched after a byte-order mark and white space. */
const TEXT_KINDS: readonly (readonly [RegExp, string])[] = [
  [/^version https:\/\/git-lfs/i, `is a Git LFS pointer, not the model itself. Run "git lfs pull"`],
  [/^<(?!\?xml)[!a-z]|^<\?xml.*<html/is, "is an HTML page, not a model. Check that the URL leads to the file itself"],
  [/^<\?xml/i, "is an XML document, not a model. It may be a server's error message"],
  [/^\{\s*"/, "is JSON, not a TFLite or an ONNX model. It may be a server's error message, or a TensorFlow.js model"],
];

export function headOf(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.subarray(0, HEAD_BYTES));
}

/** Completes a sentence about a file that is text of a known kind. */
export function diagnoseText(head: string): string | undefined {
  // Dropping the zero bytes makes UTF-16 match too.
  const text = head.replaceAll("\0", "").replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*/, "");
  return TEXT_KINDS.find(([pattern]) => pattern.test(text))?.[1];
}

/** Whether a file is an HTML page. A vocabulary may start with a tag such as `<s>`, so other tags count only if the server says that they are HTML. */
export function isPage({ bytes, response }: Pick<ModelFile, "bytes" | "response">): boolean {
  const start = /^(?:\xef\xbb\xbf)?\s*<([!?\w][\w-]+)[\s>]/.exec(headOf(bytes))?.[1];
  if (start === undefined) return false;
  return (
    /^(!doctype|!--.*|\?xml|html|head|body)$/i.test(start) || /html/i.test(response?.headers.get("Content-Type") ?? "")
  );
}

function diagnose({ bytes, name }: ModelFile): string {
  if (bytes.length === 0) return "is empty";
  // Weights have no signature, and may start with that of any other kind.
  if (/\.onnx[._]data(_\d+)?$/i.test(name))
    return "holds an ONNX model's weights, but no model. Load the .onnx file that belongs to it";
  const head = headOf(bytes);
  const kind = KINDS.find(([pattern]) => pattern.test(head))?.[1] ?? diagnoseText(head);
  if (kind) return kind;
  if (bytes.length < 8) return `is cut off: it has only ${bytes.length} of a model's bytes`;
  // Brotli has no signature.
  if (/\.br$/i.test(name)) return `is compressed with Brotli. Decompress it, or serve it with "Content-Encoding: br"`;
  return `is not a TFLite model: it lacks the mark "TFL3", and Circle's "CIR0". Nor does it start as an ONNX model does. It may be compressed, or damaged by being handled as text`;
}

/** Gives the message for a file whose format the core has not recognized. */
export function explainFile(file: ModelFile): string {
  return `${file.name} ${diagnose(file)}.`;
}
