import type { Model, Tensor, TensorInfo } from "../../types.js";
import { atLeast, labels, name, type Rule, type Rules, score, signal } from "../../util/rules.js";
import { at, kindOf } from "../../util/values.js";
import { badModel, badOption, checkOptions } from "../shared/errors.js";
import { bestClasses, outputOf, signatureOf } from "../vision/task.js";
import { decodeAudio } from "./decode.js";
import { waveformOf } from "./input.js";
import { meanScores } from "./scores.js";
import { isRate, RATE_RULE, RATES } from "./sound.js";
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

/** An option that contradicts the metadata is refused, because it is most likely the rate of the sound. */
function rateOf({ sampleRate: own }: TensorInfo, asked: number | undefined, isOfSamples: boolean): number {
  if (own && !isRate(own)) throw badModel(`The sample rate in the model's metadata is not ${RATES}`);
  if (own && asked && own !== asked && !isOfSamples) {
    const fix = `Leave out the option "sampleRate", which is the model's rate and not the sound's`;
    throw badOption(`${CALLER}: the model says that it expects ${own} Hz, not ${asked}. ${fix}`);
  }
  const rate = own || asked;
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
