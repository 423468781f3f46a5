import { chmodSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { PNG } from "pngjs";

/**
 * Writes a PNG. A failure leaves an existing file as it was.
 * @param {string} path
 * @param {import("tensorlane/vision").DecodedImage} image
 */
export function writePng(path, { data, width, height }) {
  const earlier = statSync(path, { throwIfNoEntry: false });
  const file = PNG.sync.write(Object.assign(new PNG(), { data: Buffer.from(data), width, height }));
  // A device or a pipe has no contents to keep.
  if (earlier && !earlier.isFile()) return writeFileSync(path, file);
  const destination = earlier ? realpathSync(path) : path;
  const draft = `${destination}.${process.pid}.part`;
  try {
    writeFileSync(draft, file);
    if (earlier) chmodSync(draft, earlier.mode);
    renameSync(draft, destination);
  } finally {
    rmSync(draft, { force: true });
  }
}
