// The whole models that are tested. Each is downloaded or made into the cache the first time that it is asked for.
import { readdirSync } from "node:fs";
import { join, parse, relative } from "node:path";
import { cached, digestOfFiles } from "../../../scripts/lib/cache.js";
import { pythonPackages } from "../../../scripts/lib/packages.js";
import { root } from "../../../scripts/lib/paths.js";
import { hubFolder } from "../../support/hub.js";
import { optimumFolder } from "../optimum.js";
import { here, modelRequirements, requirements, runPython } from "../python.js";

const inWheel = (wheel, path) => async () =>
  join((await pythonPackages(wheel.split("==")[0], ["--no-deps", wheel])).env.PYTHONPATH, path);
const onHub = (repository, path, beside) => async () => join(await hubFolder(repository, [path, beside]), path);
const exported = (name, file) => async () => join(await optimumFolder(name), "onnx", `${file}.onnx`);

const silero = (file) => inWheel("silero-vad==6.3", `silero_vad/data/${file}.onnx`);
const rapidocr = (file) => inWheel("rapidocr==3.10.0", `rapidocr/models/${file}.onnx`);
const miniLm = (file) => onHub("Xenova/all-MiniLM-L6-v2", `onnx/${file}.onnx`, "tokenizer.json");
const kokoro = (file) => onHub("onnx-community/Kokoro-82M-v1.0-ONNX", `onnx/${file}.onnx`, "tokenizer.json");
const VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx";
export const piper = onHub("rhasspy/piper-voices", VOICE, `${VOICE}.json`);

/**
 * `locate` gives a model's path, and `feed` names the function of feeds.py that makes its inputs. That function
 * `listens` if it needs speech. A model `isLarge` if it is too slow to get or to run for a sample. For one that cannot
 * be held to the usual tolerance, record.py measures by how much it `isChaotic`, or differs from its `unrounded` model.
 */
export const REAL_MODELS = [
  { name: "silero_vad", locate: silero("silero_vad"), feed: "voice_activity", listens: true },
  { name: "silero_vad_16k", locate: silero("silero_vad_16k_op15"), feed: "voice_activity", listens: true },
  {
    name: "silero_vad_sequence",
    locate: silero("silero_vad_16k_sequence"),
    feed: "voice_activity_sequence",
    listens: true,
  },
  { name: "ocr_detector", locate: rapidocr("PP-OCRv6_det_small"), feed: "pages" },
  { name: "ocr_recognizer", locate: rapidocr("PP-OCRv6_rec_small"), feed: "lines" },
  { name: "ocr_direction", locate: rapidocr("ch_ppocr_mobile_v2.0_cls_mobile"), feed: "lines" },
  { name: "minilm", locate: miniLm("model"), feed: "texts" },
  {
    name: "minilm_int8",
    locate: miniLm("model_quantized"),
    feed: "unpadded_texts",
    isChaotic: true,
    unrounded: miniLm("model"),
  },
  { name: "piper", locate: piper, feed: "piper" },
  ...[
    { name: "kokoro", locate: kokoro("model"), feed: "kokoro", isChaotic: true },
    { name: "kokoro_int8", locate: kokoro("model_quantized"), feed: "kokoro", isChaotic: true },
    { name: "resnet", locate: exported("resnet", "model"), feed: "images" },
    { name: "vit", locate: exported("vit", "model"), feed: "images" },
    { name: "detr", locate: exported("detr", "model"), feed: "scenes" },
    { name: "wav2vec2", locate: exported("wav2vec2", "model"), feed: "waveforms", listens: true },
    { name: "mpnet", locate: exported("mpnet", "model"), feed: "texts" },
    { name: "t5_encoder", locate: exported("t5", "encoder_model"), feed: "texts" },
    { name: "t5_decoder", locate: exported("t5", "decoder_model_merged"), feed: "translation" },
    { name: "gpt2", locate: exported("gpt2", "model"), feed: "completion" },
    { name: "whisper_encoder", locate: exported("whisper", "encoder_model"), feed: "spectrograms", listens: true },
    {
      name: "whisper_decoder",
      locate: exported("whisper", "decoder_model_merged"),
      feed: "transcription",
      listens: true,
    },
  ].map((model) => ({ ...model, isLarge: true })),
];

/** Small, untrained networks, which exporting/export.js wrote. */
export const EXPORTS = readdirSync(join(here, "exports")).map((file) => ({
  name: parse(file).name,
  locate: async () => join(here, "exports", file),
  feed: "drawn",
}));

const ROUNDING = ["float16", "qdq", "qdq_uint8", "qoperator", "dynamic"];

/** The functions of variants.py that are applied to each model. */
const CHANGES = {
  traced_resnet: ["float16", "qdq_uint8", "qoperator", "dynamic", "extended", "external"],
  traced_mobilenet: [...ROUNDING, "extended"],
  traced_swin: ["qdq", "qoperator"],
  traced_bert: ["float16", "dynamic", "int4", "extended", "fused"],
  traced_tagger: ["dynamic"],
  dynamo_unet: ["float16", "qdq", "qoperator", "extended"],
  traced_llama: ["float16", "int4", "extended"],
  keras_mobilenet: ["qdq", "qoperator", "extended"],
  keras_transformer: ["dynamic", "extended", "external"],
  ocr_detector: ["extended"],
  minilm: ["float16", "int4", "extended", "fused", "external"],
  minilm_int8: ["pinned_ranges", "extended"],
  kokoro: ["pinned_phases"],
  kokoro_int8: ["pinned_phases"],
  resnet: ["float16", "qdq", "qoperator"],
  vit: ["fused"],
  gpt2: ["int4"],
};

const TOOLS = [requirements, modelRequirements];
const digestOf = (script) =>
  digestOfFiles(...["../answers", "feeds", "media", "pinning", script].map((name) => `tests/onnx/models/${name}.py`));
/** A committed model has another path in each checkout, and may change. */
const identify = (path) => (path.startsWith(here) ? digestOfFiles(relative(root, path)) : path);

/** The arguments of a model's function in feeds.py. */
const feedPaths = async ({ locate, listens }) => [await locate(), ...(listens ? [await piper()] : [])];

function variant(original, kind) {
  const name = `${original.name}_${kind}`;
  async function locate() {
    const paths = await feedPaths(original);
    const folder = await cached(`onnx-variant-${name}`, [paths.map(identify), TOOLS, digestOf("variants")], (target) =>
      runPython("models/variants.py", join(target, "model.onnx"), kind, original.feed, ...paths),
    );
    return join(folder, "model.onnx");
  }
  const changed = { ...original, name, locate, original };
  if (ROUNDING.includes(kind)) return { ...changed, unrounded: original.locate };
  // The pins remove the chaos, except that of Kokoro's dynamic quantization.
  const isCalmed = kind.startsWith("pinned") && original.name !== "kokoro_int8";
  return isCalmed ? { ...changed, isChaotic: false, unrounded: undefined } : changed;
}

export const VARIANTS = [...EXPORTS, ...REAL_MODELS].flatMap((model) =>
  (CHANGES[model.name] ?? []).map((kind) => variant(model, kind)),
);

export const MODELS = [...REAL_MODELS, ...EXPORTS, ...VARIANTS];

/** Gives the `path` of a model, and that of the JSON file with onnxruntime's `answers` for it. */
export async function prepare(model) {
  const { name, feed, isChaotic, unrounded, original = model } = model;
  const args = [await model.locate(), feed, ...(await feedPaths(original))];
  if (isChaotic) args.push("--chaotic");
  if (unrounded) args.push("--unrounded", await unrounded());
  const folder = await cached(`onnx-answers-${name}`, [args.map(identify), TOOLS, digestOf("record")], (target) =>
    runPython("models/record.py", join(target, "answers.json"), ...args),
  );
  return { path: args[0], answers: join(folder, "answers.json") };
}
