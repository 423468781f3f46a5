// The whole models that are tested. Each is downloaded or made into the cache the first time that it is asked for.
import { join } from "node:path";
import { cached, digestOfFiles } from "../../../scripts/lib/cache.js";
import { pythonPackages } from "../../../scripts/lib/packages.js";
import { hubFolder } from "../../support/hub.js";
import { optimumFolder } from "../optimum.js";
import { modelRequirements, requirements, runPython } from "../python.js";

const inWheel = (wheel, path) => async () =>
  join((await pythonPackages(wheel.split("==")[0], ["--no-deps", wheel])).env.PYTHONPATH, path);
const onHub = (repository, path, beside) => async () => join(await hubFolder(repository, [path, beside]), path);
const exported = (name, file) => async () => join(await optimumFolder(name), "onnx", `${file}.onnx`);

const silero = (file) => inWheel("silero-vad==6.3", `silero_vad/data/${file}.onnx`);
const rapidocr = (file) => inWheel("rapidocr==3.10.0", `rapidocr/models/${file}.onnx`);
const miniLm = (file) => onHub("Xenova/all-MiniLM-L6-v2", `onnx/${file}.onnx`, "tokenizer.json");
const kokoro = (file) => onHub("onnx-community/Kokoro-82M-v1.0-ONNX", `onnx/${file}.onnx`, "tokenizer.json");
const VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx";
const piper = onHub("rhasspy/piper-voices", VOICE, `${VOICE}.json`);

/**
 * `locate` gives a model's path, and `feed` names the function of feeds.py that makes its inputs. That function
 * `listens` if it needs speech. A model `isLarge` if it is too slow to get or to run for a sample.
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
  { name: "minilm_int8", locate: miniLm("model_quantized"), feed: "texts" },
  { name: "piper", locate: piper, feed: "piper" },
  ...[
    { name: "kokoro", locate: kokoro("model"), feed: "kokoro" },
    { name: "kokoro_int8", locate: kokoro("model_quantized"), feed: "kokoro" },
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

export const MODELS = [...REAL_MODELS];

const RECORDER = ["answers.py", "models/record.py", "models/feeds.py", "models/media.py"];

/** Gives the `path` of a model, and that of the JSON file with onnxruntime's `answers` for it. */
export async function prepare({ name, locate, feed, listens, original }) {
  const path = await locate();
  const paths = [original ? await original() : path, ...(listens ? [await piper()] : [])];
  const key = [
    path,
    feed,
    paths,
    requirements,
    modelRequirements,
    digestOfFiles(...RECORDER.map((file) => `tests/onnx/${file}`)),
  ];
  const folder = await cached(`onnx-answers-${name}`, key, (target) =>
    runPython("models/record.py", join(target, "answers.json"), path, feed, ...paths),
  );
  return { path, answers: join(folder, "answers.json") };
}
