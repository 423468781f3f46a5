// Folders of generative models that transformers.js can read. Each is made into the cache when it is first asked for.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { cached, digestOfFiles } from "../../scripts/lib/cache.js";
import { root } from "../../scripts/lib/paths.js";
import { libraries, packages, runExporterWith } from "../onnx/exporting/environment.js";
import { OPTIMUM, optimumFolder } from "../onnx/optimum.js";
import { hubFolder } from "../support/hub.js";

/** Later versions need a newer transformers than optimum allows. */
const BUILDER = "onnxruntime-genai==0.11.4";

/** What transformers.js adds to the name of a model's file for each `dtype`. */
const SUFFIXES = { fp32: "", fp16: "_fp16", q4: "_q4" };

const SETTINGS = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"];

/** SmolLM2 keeps a key and a value of 64 floats for each of 3 heads in 30 layers. */
export const CACHE_BYTES_PER_TOKEN = 2 * 64 * 4 * 3 * 30;

export const modelFile = (folder, dtype) => join(folder, "onnx", `model${SUFFIXES[dtype]}.onnx`);

export const repositoryOf = (name) => OPTIMUM[name.replace(/-(gqa|published)$/, "")][0];

/** The files that users of transformers.js download, which an older exporter wrote. */
function publishedWhisper() {
  const models = ["onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx"];
  return hubFolder("Xenova/whisper-tiny", [...SETTINGS, "preprocessor_config.json", ...models]);
}

/** Runs `script SOURCE DTYPE OUTPUT`, with further packages from PyPI. */
async function scripted(name, dtype, script, source, extras) {
  const path = `tests/generation/${script}`;
  // optimum moves the chat template to a file that transformers.js does not read, so the settings are the maker's.
  const settings = await hubFolder(repositoryOf(name), SETTINGS);
  const key = [source, settings, extras, packages, libraries, digestOfFiles(path)];
  return cached(`generation-${name}-${dtype}`, key, async (folder) => {
    mkdirSync(join(folder, "onnx"), { recursive: true });
    const args = [join(root, path), source, dtype, modelFile(folder, dtype)];
    await runExporterWith(extras, `Making ${name} in ${dtype}`, ...args);
    for (const file of SETTINGS) copyFileSync(join(settings, file), join(folder, file));
  });
}

/**
 * @param {string} name one of optimum's exports, `whisper-published`, or `smollm2-gqa`, which has GroupQueryAttention
 * @param {keyof typeof SUFFIXES} dtype An encoder-decoder has only `fp32`.
 */
export async function modelFolder(name, dtype = "fp32") {
  if (name === "whisper-published") return publishedWhisper();
  if (name.endsWith("-gqa")) return scripted(name, dtype, "build_fused.py", repositoryOf(name), [BUILDER]);
  const exported = await optimumFolder(name);
  return dtype === "fp32" ? exported : scripted(name, dtype, "shrink.py", exported, []);
}
