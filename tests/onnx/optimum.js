// Exports models from Hugging Face with optimum, into the cache.
import { mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../../scripts/lib/cache.js";
import { libraries, packages, runExporter } from "./exporting/environment.js";

/** Each one's repository and task. */
export const OPTIMUM = {
  distilbert: ["distilbert/distilbert-base-uncased-finetuned-sst-2-english", "text-classification"],
  resnet: ["microsoft/resnet-50", "image-classification"],
  detr: ["facebook/detr-resnet-50", "object-detection"],
  vit: ["google/vit-base-patch16-224", "image-classification"],
  wav2vec2: ["facebook/wav2vec2-base-960h", "automatic-speech-recognition"],
  mpnet: ["sentence-transformers/all-mpnet-base-v2", "feature-extraction"],
  t5: ["google-t5/t5-small", "text2text-generation-with-past"],
  gpt2: ["openai-community/gpt2", "text-generation-with-past"],
  distilgpt2: ["distilbert/distilgpt2", "text-generation-with-past"],
  smollm2: ["HuggingFaceTB/SmolLM2-135M-Instruct", "text-generation-with-past"],
  "flan-t5": ["google/flan-t5-small", "text2text-generation-with-past"],
  whisper: ["openai/whisper-tiny", "automatic-speech-recognition-with-past"],
};

/**
 * Gives a folder that transformers.js can read: it has the configuration and the tokenizer, and the models in `onnx/`.
 * @param {keyof typeof OPTIMUM} name
 */
export function optimumFolder(name) {
  const [repository, task] = OPTIMUM[name];
  return cached(`onnx-optimum-${name}`, [repository, task, packages, libraries], async (folder) => {
    const options = ["--model", repository, "--task", task, "--library-name", "transformers"];
    const command = ["-m", "optimum.commands.optimum_cli", "export", "onnx", ...options, folder];
    await runExporter(`Exporting ${repository} with optimum`, ...command);
    const models = readdirSync(folder).filter((file) => file.includes(".onnx"));
    mkdirSync(join(folder, "onnx"));
    for (const file of models) renameSync(join(folder, file), join(folder, "onnx", file));
  });
}
