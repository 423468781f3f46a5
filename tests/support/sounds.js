// The sounds that write_sounds.py saved, and a writer of WAV files for tests of something other than the reader.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

function revive(key, value) {
  if (!["file", "samples", "expected"].includes(key)) return value;
  const bytes = Uint8Array.from(Buffer.from(value, "base64"));
  return key === "file" ? bytes : new Float32Array(bytes.buffer);
}

export const SOUNDS = JSON.parse(gunzipSync(readFileSync(new URL("sounds.json.gz", import.meta.url))), revive);

/** One channel of float32. */
export function wavOf(samples, rate) {
  const data = Buffer.from(Float32Array.from(samples).buffer);
  const header = Buffer.from("RIFF....WAVEfmt \x10\0\0\0\x03\0\x01\0........\x04\0\x20\0data....", "latin1");
  header.writeUInt32LE(36 + data.length, 4);
  header.writeUInt32LE(rate, 24);
  header.writeUInt32LE(4 * rate, 28);
  header.writeUInt32LE(data.length, 40);
  return Buffer.concat([header, data]);
}

export const tone = (hertz, rate, length) =>
  Float32Array.from({ length }, (_item, index) => 0.4 * Math.sin((2 * Math.PI * hertz * index) / rate));

/** Compares as many samples as are expected. */
export const largestError = (actual, expected) =>
  expected.reduce((most, value, index) => Math.max(most, Math.abs(actual[index] - value)), 0);
