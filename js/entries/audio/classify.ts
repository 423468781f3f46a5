import type { Model, Tensor, TensorInfo } from "../../types.js";
import { atLeast, labels, name, type Rule, type Rules, score, signal } from "../../util/rules.js";
import { at, kindOf } from "../../util/values.js";
import { badOption, checkOptions } from "../shared/errors.js";
import { bestClasses, outputOf, signatureOf } from "../vision/task.js";
import { decodeAudio } from "./decode.js";
import { modelRateOf, waveformOf } from "./input.js";
import { meanScores } from "./scores.js";
import { RATE_RULE } from "./sound.js";
import type { AudioSource, AudioWindow, ClassifyAudioOptions } from "./types.js";
import { runWindows, windowingOf } from "./windows.js";

const CALLER = "classifyAudio";

const seconds: Rule = ["a number of seconds above 0", (value) => Number.isFinite(value) && (value as number) > 0];

const RULES: Rules<ClassifyAudioOptions> = {
  sampleRate: RATE_RULE,
  hop: seconds,
  window: seconds,
  top: atLeast(1),
  minScore: score,
  signature: name,
  output: name,
  labels,
  signal,
};

/** The rate of bare samples may differ from the model's, and stands in for it if the metadata has none. */
function rateOf(input: TensorInfo, asked: number | undefined, isOfSamples: boolean): number {
  const rate = modelRateOf(input, isOfSamples ? undefined : asked, 'the option "sampleRate"') ?? asked;
  if (rate) return rate;
  const fix = "Pass sampleRate, with the rate in Hz at which it was trained";
  throw badOption(`${CALLER}: the model does not say which sample rate it expects. ${fix}`);
}

/** Runs a classifier of waveforms over a whole sound, and gives the best classes of each window. */
export async function classifyAudio(
  model: Model,
  source: AudioSource | Float32Array,
  options: ClassifyAudioOptions = {},
): Promise<AudioWindow[]> {
  checkOptions(CALLER, options, RULES);
  const { signature, signal } = options;
  const entry = signatureOf(CALLER, model, signature, "sound");
  const input = at(entry.inputs, 0);
  const waveform = waveformOf(input);
  const output = outputOf(CALLER, entry, options.output);
  const isBare = kindOf(source) === "Float32Array" && options.sampleRate !== undefined;
  const sampleRate = rateOf(input, options.sampleRate, isBare);
  const windowing = windowingOf(waveform, sampleRate, options);

  const sound = isBare ? { samples: source, sampleRate: options.sampleRate } : source;
  const samples = await decodeAudio(sound as AudioSource, { sampleRate, signal });
  const runs = runWindows(model, waveform, { samples, sampleRate }, windowing, { signature, signal, dequantize: true });
  const windows: AudioWindow[] = [];
  for await (const { start, end, outputs } of runs) {
    const scores = meanScores(outputs[output.name] as Tensor, output, options.labels ?? output.labels);
    windows.push({ start, end, classes: bestClasses(CALLER, scores, output, options) });
  }
  return windows;
}
