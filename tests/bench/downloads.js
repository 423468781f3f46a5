// Sizes files as a host that compresses them well would send them.

import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";
import { cache } from "../../scripts/lib/paths.js";

// Brotli's best quality, which is Node's default, takes half a minute on each of LiteRT.js's wasm files.
const notes = join(cache, "brotli-sizes");

async function brotliSize(bytes) {
  const note = join(notes, createHash("sha256").update(bytes).update(process.versions.brotli).digest("hex"));
  const known = Number(await readFile(note, "utf8").catch(() => 0));
  if (known) return known;
  const { length } = await promisify(brotliCompress)(bytes);
  await mkdir(notes, { recursive: true });
  await writeFile(note, String(length));
  return length;
}

/** The brotli size of each of the server's `paths`, and their sum. */
export async function sizeDownloads(server, paths) {
  const files = {};
  for (const path of new Set(paths)) {
    const response = await fetch(server.url + path);
    if (!response.ok) throw new Error(`A runtime asked for ${path}: status ${response.status}`);
    files[path] = await brotliSize(new Uint8Array(await response.arrayBuffer()));
  }
  return { brotliBytes: Object.values(files).reduce((sum, size) => sum + size, 0), files };
}
