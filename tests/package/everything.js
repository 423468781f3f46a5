// The files that fixtures/hosts/everything.js reads, and what it must make of them.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { PNG } from "pngjs";
import { ONNX_NEGATE } from "../support/onnx.js";
import { NEGATE } from "../support/tflite.js";
import { tinyEncoder, TORCH } from "../support/torch-fixtures.js";
import { floatsOf } from "../support/torch-trials.js";

/** Adds the programs of fixtures/hosts to a project, and their files under public/. */
export function addHostPrograms(folder) {
  cpSync(new URL("fixtures/hosts", import.meta.url), folder, { recursive: true });
  cpSync(tinyEncoder("embedder"), join(folder, "public/encoder"), { recursive: true });
  writeFileSync(join(folder, "public/negate.tflite"), NEGATE);
  writeFileSync(join(folder, "public/negate.onnx"), ONNX_NEGATE);
  const pixel = Object.assign(new PNG({ width: 1, height: 1 }), { data: Buffer.of(10, 20, 30, 255) });
  writeFileSync(join(folder, "public/pixel.png"), PNG.sync.write(pixel));
}

const [, EMBEDDING] = TORCH.encoders.embedder.embeddings.find(([text]) => text === "A cat sat.");

/** @param {number} threads how many each model gets of the two that it asks for */
export const everythingWith = (threads) => ({
  loaded: { last: -4, threads },
  inWorker: { last: -4, threads },
  built: { last: 256, threads },
  cached: { last: 256, threads },
  webnn: 256,
  onnxruntime: -4,
  pixel: [10, 20, 30],
  classified: 30,
  landmarker: true,
  embedding: Array.from(floatsOf(EMBEDDING), (value) => expect.closeTo(value, 4)),
  mark: "TOSA",
});
