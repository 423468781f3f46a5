// Downloads other makers' models from Hugging Face into the cache.

import { createWriteStream, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { cached } from "../../scripts/lib/cache.js";

export const hub = process.env.HF_ENDPOINT || "https://huggingface.co";

/** Gives a folder with these files of a repository. */
export function hubFolder(repository, files) {
  return cached(repository.replace("/", "--"), files, async (folder) => {
    for (const name of files) {
      const response = await fetch(`${hub}/${repository}/resolve/main/${name}`);
      if (!response.ok) throw new Error(`${response.url}: status ${response.status}`);
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      await pipeline(response.body, createWriteStream(join(folder, name)));
    }
  });
}

export const onnxMiniLm = () =>
  hubFolder("Xenova/all-MiniLM-L6-v2", [
    "onnx/model.onnx",
    "onnx/model_quantized.onnx",
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
  ]);

const COMMON = ["config.json", "model.safetensors", "tokenizer_config.json"];
const EMBEDDER = ["tokenizer.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"];

export const MINI_LM = "sentence-transformers/all-MiniLM-L6-v2";

/** Each one's other files. */
export const ENCODERS = {
  [MINI_LM]: EMBEDDER,
  "intfloat/e5-small-v2": EMBEDDER,
  "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": EMBEDDER,
  "sentence-transformers/all-mpnet-base-v2": EMBEDDER,
  "cross-encoder/ms-marco-MiniLM-L6-v2": ["tokenizer.json"],
  "dslim/bert-base-NER": ["vocab.txt", "added_tokens.json", "special_tokens_map.json"],
  "distilbert/distilbert-base-uncased-finetuned-sst-2-english": ["vocab.txt"],
  "FacebookAI/roberta-base": ["tokenizer.json", "vocab.json", "merges.txt"],
};

export const encoderFolder = (name) => hubFolder(name, [...COMMON, ...ENCODERS[name]]);
