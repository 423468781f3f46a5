// What tests/torch/generate.py wrote, and its tiny encoders as folders.
import { afterAll } from "@jest/globals";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { loadBert } from "tensorlane/bert";

export const readAnswers = (path) => JSON.parse(gunzipSync(readFileSync(path)));

export const TORCH = readAnswers(process.env.TENSORLANE_TORCH || new URL("../fixtures/torch.json.gz", import.meta.url));

const root = mkdtempSync(join(tmpdir(), "tensorlane-encoders-"));
afterAll(() => rmSync(root, { recursive: true }));

export function folderOf(files) {
  const folder = mkdtempSync(join(root, "folder-"));
  for (const [path, content] of Object.entries(files)) {
    if (content === undefined) continue;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export const filesOf = (name) =>
  Object.fromEntries(
    Object.entries(TORCH.encoders[name].files).map(([path, data]) => [path, Buffer.from(data, "base64")]),
  );

/** A change is a file's content, `undefined` to leave it out, or a function that alters its JSON in place. */
export function tinyEncoder(name, changes = {}) {
  const files = filesOf(name);
  for (const [path, change] of Object.entries(changes)) {
    const json = typeof change === "function" && JSON.parse(files[path]);
    if (json) change(json);
    files[path] = json ? JSON.stringify(json) : change;
  }
  return folderOf(files);
}

/** One of `TORCH.variants`. */
export function variantFolder({ base, files }) {
  return tinyEncoder(base, Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text ?? undefined])));
}

/** The header is an object, or its text. */
export function safetensorsFile(header, data) {
  const text = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer), text, data]);
}

/** Calls `change` on the file's header. */
export function withHeader(file, change) {
  const end = 8 + file.readUInt32LE(0);
  const header = JSON.parse(file.subarray(8, end));
  change(header);
  return safetensorsFile(header, file.subarray(end));
}

export async function withBert(folder, options, use) {
  const bert = await loadBert(folder, options);
  return Promise.resolve(use(bert)).finally(() => bert.dispose());
}
