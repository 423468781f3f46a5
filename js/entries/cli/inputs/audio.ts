// Makes an input of a WAV file.
import { decodeAudio } from "#audio";
import type { Tensor, TensorInfo } from "../../../types.js";
import { modelRateOf, waveformOf } from "../../audio/input.js";
import { MAX_RATE, MIN_RATE } from "../../audio/sound.js";
import { readWav } from "../../audio/wav.js";
import { soundKindOf } from "../../shared/files/kinds.js";
import { seconds, type Values, whole } from "../arguments.js";
import { badUsageForFile } from "../failure.js";
import { asFile, type InputFile } from "../files.js";
import { warn } from "../terminal.js";
import { numberText } from "../text.js";

export const AUDIO_OPTIONS = {
  "sample-rate": whole(MIN_RATE, MAX_RATE, "WAV: the model's rate in Hz, if its metadata does not say"),
  offset: seconds("WAV: where in the sound to start"),
};

type AudioValues = Values<typeof AUDIO_OPTIONS>;

/** Nearly all models of speech and sounds use this sample rate. */
const USUAL_RATE = 16_000;

function rateOf({ bytes, name }: InputFile, info: TensorInfo, asked: number | undefined): number {
  const known = modelRateOf(info, asked, "--sample-rate");
  if (known) return known;
  const kind = soundKindOf(bytes) ?? "";
  const sound = kind === "WAV" ? readWav(bytes, name) : kind;
  // The decoder will refuse the file, and say why.
  if (typeof sound === "string") return USUAL_RATE;
  if (sound.rate !== USUAL_RATE) {
    const fix = `Pass --sample-rate with the model's, often ${USUAL_RATE}`;
    throw badUsageForFile(`${name} is at ${sound.rate} Hz, and the rate that the model needs is not known. ${fix}`);
  }
  warn(`${name} is used at its own ${USUAL_RATE} Hz. Pass --sample-rate to confirm the model's rate, or to resample`);
  return USUAL_RATE;
}

export const secondsText = (seconds: number): string => `${numberText(seconds, 5)} s`;

/** Gives a sound at the model's rate, from `--offset` on, and that offset in seconds. */
export async function readSound(
  file: InputFile,
  info: TensorInfo,
  options: AudioValues,
): Promise<{ samples: Float32Array; sampleRate: number; offset: number }> {
  const { name } = file;
  const sampleRate = rateOf(file, info, options["sample-rate"]);
  const samples = await decodeAudio(asFile(file), { sampleRate });
  if (samples.some((sample) => Math.abs(sample) > 2)) {
    warn(`${name} has samples far outside -1 to 1, which are used as they are`);
  }
  const start = Math.round((options.offset ?? 0) * sampleRate);
  if (start >= samples.length) {
    throw badUsageForFile(`${name} lasts ${secondsText(samples.length / sampleRate)}, so --offset is past its end`);
  }
  return { samples: samples.subarray(start), sampleRate, offset: start / sampleRate };
}

export function warnIfShort({ name }: InputFile, count: number, length: number): void {
  if (count < length)
    warn(`${name} gives ${count} of the ${length} samples that the model takes. The rest are silence`);
}

/** Gives one window of the sound. */
export async function audioInput(file: InputFile, info: TensorInfo, options: AudioValues): Promise<Tensor> {
  const waveform = waveformOf(info);
  const { samples, sampleRate, offset } = await readSound(file, info, options);
  const length = waveform.length < 0 ? samples.length : waveform.length;
  const time = (count: number) => secondsText(offset + count / sampleRate);
  if (samples.length > length) {
    warn(
      `${file.name} lasts ${time(samples.length)}, and only ${time(0)} to ${time(length)} is used. --offset moves that`,
    );
  }
  warnIfShort(file, samples.length, length);
  const window = new Float32Array(length);
  window.set(samples.subarray(0, length));
  return waveform.tensorOf(window);
}
