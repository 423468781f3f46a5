// Packs files after a model with Python's zipfile, as TFLite's own tools do.
import { execFileSync } from "node:child_process";

const SCRIPT = `
import io, json, sys, zipfile
model, files, method = json.load(sys.stdin)
packed = io.BytesIO(bytes(model))
with zipfile.ZipFile(packed, "a", method) as archive:
    for name, text, times in files:
        archive.writestr(name, text * times)
sys.stdout.buffer.write(packed.getvalue())`;

/** Each file is `[name, text, times?]`. */
export function withFiles(model, files, { deflate = false } = {}) {
  const input = JSON.stringify([
    [...model],
    files.map(([name, text, times = 1]) => [name, text, times]),
    deflate ? 8 : 0,
  ]);
  return new Uint8Array(execFileSync("python3", ["-c", SCRIPT], { input }));
}
