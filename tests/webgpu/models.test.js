// Whole models. A software adapter takes seconds over most, so a sample has few.
import { createReadStream } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { MODELS as CORPUS } from "../corpus/models.js";
import { MODELS as ONNX_MODELS, prepare } from "../onnx/models/catalog.js";
import { limitOf } from "../onnx/models/judge.js";
import { corpusModel } from "../support/corpus.js";
import { sample, sampleSeed } from "../support/sample.js";
import { tryOn } from "./hosts.js";

const PATIENCE_MS = 1_800_000;

/** These do under nine tenths of their arithmetic on the GPU. docs/webgpu.md says why. */
const MOSTLY_ON_WASM = [
  "audio_preprocessor_int8",
  "gather_string",
  "gen_if",
  "gen_svdf_i8",
  "keyword_scrambled",
  "litert_nested_while",
  "mnist_lstm_int8",
  "string_signature",
];

/** The vision models and the encoders, with their variants. */
const ONNX = ONNX_MODELS.filter(({ name }) =>
  /^(ocr_|minilm|resnet|vit|detr|mpnet|t5_encoder|whisper_encoder)|_(resnet|mobilenet|swin|bert|unet|transformer)/.test(
    name,
  ),
);

describe.each(["chromium", "dawn"])("on %s", (host) => {
  test.each(sample(CORPUS, 15, `corpus on ${host}`))(
    "%s passes",
    async (name) => {
      const { verdict, share, reasons } = await tryOn(host, "answers.judgeCorpus", [corpusModel(name)]);
      expect(verdict).toEqual({ name, status: "pass" });
      expect(share >= 0.9 ? "the GPU" : `wasm: ${reasons}`).toMatch(
        MOSTLY_ON_WASM.includes(name) ? /^wasm/ : /^the GPU$/,
      );
    },
    PATIENCE_MS,
  );

  test.each(
    sample(
      ONNX.filter(({ name, isLarge }) => !sampleSeed || !(isLarge || name.startsWith("ocr"))),
      15,
      `ONNX on ${host}`,
    ),
  )(
    "$name agrees with onnxruntime",
    async (model) => {
      const { path, answers } = await prepare(model);
      const routes = { "/answers": (_request, response) => createReadStream(answers).pipe(response) };
      const served = { routes, folders: { "/model/": dirname(path) } };
      const { results, share, reasons } = await tryOn(host, "answers.judgeOnnx", [basename(path)], served);
      expect(results.length).toBeGreaterThanOrEqual(2);
      expect(results.filter(({ distance }) => distance > limitOf(results))).toEqual([]);
      expect(share >= 0.9 ? "the GPU" : `wasm: ${reasons}`).toBe("the GPU");
    },
    PATIENCE_MS,
  );
});
