// Runs a model on each window of a sound.
import { TensorlaneError } from "#tensorlane";
import type { Model, RunOptions, Tensor } from "../../types.js";
import { HAS_STATE } from "../../util/internals-key.js";
import { pacer } from "../../util/pacer.js";
import { badOption } from "../shared/errors.js";
import type { Waveform } from "./input.js";
import { checkLength } from "./sound.js";
import type { ClassifyAudioOptions } from "./types.js";

const MAX_WINDOWS = 1_000_000;

/** The seconds at which a window starts and ends, and what the model gave for it. */
export interface WindowRun {
  start: number;
  end: number;
  outputs: Record<string, Tensor>;
}

/** Both are in samples, and the hop need not be whole. Without a length, the whole sound is one window. */
export interface Windowing {
  length: number | undefined;
  hop: number | undefined;
}

export function windowingOf(
  { length }: Waveform,
  rate: number,
  { window, hop }: Pick<ClassifyAudioOptions, "window" | "hop">,
): Windowing {
  for (const [name, seconds] of Object.entries({ window, hop })) {
    if (seconds && seconds * rate < 1) throw badOption(`A ${name} of ${seconds} s is less than a sample at ${rate} Hz`);
  }
  const asked = window && Math.round(window * rate);
  if (asked && length > 0 && asked !== length) {
    throw badOption(`The model's window is fixed at ${length / rate} s, so it cannot be ${window} s`);
  }
  if (hop && !asked && length < 0) throw badOption('The model takes any number of samples, so a hop needs a "window"');
  checkLength("A window", asked ?? 0, rate);
  // An infinite hop would make the first window start at NaN.
  return { length: length > 0 ? length : asked, hop: hop && Math.min(hop * rate, Number.MAX_VALUE) };
}

/** Windows follow one another until one reaches the sound's end. That one is filled up with silence. */
export async function* runWindows(
  model: Model,
  waveform: Waveform,
  { samples, sampleRate }: { samples: Float32Array; sampleRate: number },
  { length = samples.length, hop = length }: Windowing,
  options: RunOptions,
): AsyncGenerator<WindowRun> {
  const count = Math.ceil((samples.length - length) / hop) + 1;
  if (count > MAX_WINDOWS) {
    const problem = `The sound has ${count} windows. The limit is ${MAX_WINDOWS}, so use a longer hop or a shorter sound`;
    throw new TensorlaneError("limit-exceeded", problem);
  }
  // A fork starts from a fresh state, which neither the caller's runs nor another sound's can reach.
  const fork = (model as Model & { [HAS_STATE]?: boolean })[HAS_STATE] ? await model.fork() : undefined;
  try {
    const pace = pacer(options.signal);
    for (let index = 0, end = 0; end < samples.length; index++) {
      const start = Math.round(index * hop);
      if (start >= samples.length) break;
      end = Math.min(start + length, samples.length);
      const window = new Float32Array(length);
      window.set(samples.subarray(start, end));
      await pace();
      const outputs = await (fork ?? model).run(waveform.tensorOf(window), options);
      yield { start: start / sampleRate, end: end / sampleRate, outputs };
    }
  } finally {
    await fork?.dispose();
  }
}
