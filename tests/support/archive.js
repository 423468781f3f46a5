// Packs files after a model with Python's zipfile, as TFLite's own tools do.
import { execFileSync } from "node:child_process";

const SCRIPT = `
import io, json, sys, zipfile
model, files, method, zip64, is_apart = json.load(sys.stdin)
if zip64 is not None:
    zipfile.ZIP64_LIMIT, zipfile.ZIP_FILECOUNT_LIMIT = zip64, 0
packed = io.BytesIO(b"" if is_apart else bytes(model))
with zipfile.ZipFile(packed, "a", method) as archive:
    for name, text, times in files:
        archive.writestr(name, text * times)
sys.stdout.buffer.write((bytes(model) if is_apart else b"") + packed.getvalue())`;

/**
 * Each file is `[name, text, times?]`. With `zip64`, the archive is a ZIP64 one, whose entries have wide fields for the sizes
 * and offsets over that number. With `isApart` it is written by itself, so that its offsets do not count the model.
 */
export function withFiles(model, files, { deflate = false, zip64 = null, isApart = false } = {}) {
  const input = JSON.stringify([
    [...model],
    files.map(([name, text, times = 1]) => [name, text, times]),
    deflate ? 8 : 0,
    zip64,
    isApart,
  ]);
  return new Uint8Array(execFileSync("python3", ["-c", SCRIPT], { input, maxBuffer: Infinity }));
}
