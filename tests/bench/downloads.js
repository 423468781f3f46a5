// Sizes files as a host that compresses them well would send them.

import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";

// Brotli's best quality, which is Node's default, takes half a minute on each of LiteRT.js's wasm files.
const cache = new URL("../../node_modules/.cache/brotli-sizes/", import.meta.url);

async function brotliSize(bytes) {
  const note = new URL(createHash("sha256").update(bytes).update(process.versions.brotli).digest("hex"), cache);
  const known = Number(await readFile(note, "utf8").catch(() => 0));
  if (known) return known;
  const { length } = await promisify(brotliCompress)(bytes);
  await mkdir(cache, { recursive: true });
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
