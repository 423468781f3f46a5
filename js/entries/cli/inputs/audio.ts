// Makes an input of a WAV file.
import type { Tensor, TensorInfo } from "../../../types.js";
import { seconds, type Values, whole } from "../arguments.js";
import { isFloating } from "../elements.js";
import { badInput, badUsage } from "../failure.js";
import type { InputFile } from "../files.js";
import { readWav } from "../formats/wav.js";
import { warn } from "../terminal.js";
import { numberText } from "../text.js";
import { convert, inputText } from "./convert.js";
import { resample } from "./resample.js";

export const AUDIO_OPTIONS = {
  "sample-rate": whole(1000, 384_000, "WAV: the model's rate in Hz, to which the sound is resampled"),
  offset: seconds("WAV: where in the sound to start"),
};

/** Nearly all models of speech and sounds use this sample rate. */
const USUAL_RATE = 16_000;

/** Gives how many samples the input takes, or -1 for any number. A dynamic size beside a fixed one is the batch. */
function lengthOf(name: string, info: TensorInfo): number {
  const sizes = (info.shape ?? [-1]).filter((size) => size !== 1);
  if (sizes.length > 1 && info.shape?.[0] === -1) sizes.shift();
  const [length, rival] = sizes;
  if (length !== undefined && rival === undefined && /float|^int16/.test(info.dtype)) return length;
  const fix = "If the model takes features, such as a spectrogram, give those as .npy";
  throw badInput(`${name} is a sound, which needs one row of floats or int16, but ${inputText(info)}. ${fix}`);
}

function rateOf(name: string, fileRate: number, asked: number | undefined): number {
  if (asked !== undefined) return asked;
  if (fileRate !== USUAL_RATE) {
    const fix = `Pass --sample-rate with the model's, often ${USUAL_RATE}`;
    throw badUsage(`${name} is at ${fileRate} Hz, and the rate that the model needs is not known. ${fix}`);
  }
  warn(`${name} is used at its own ${fileRate} Hz. Pass --sample-rate to confirm the model's rate, or to resample`);
  return fileRate;
}

export function audioInput(file: InputFile, info: TensorInfo, options: Values<typeof AUDIO_OPTIONS>): Tensor {
  const { name } = file;
  const wanted = lengthOf(name, info);
  const sound = readWav(file);
  const rate = rateOf(name, sound.rate, options["sample-rate"]);
  const time = (samples: number) => `${numberText(samples / rate, 4)} s`;

  const total = Math.ceil((sound.samples.length * rate) / sound.rate);
  const start = Math.round((options.offset ?? 0) * rate);
  if (start >= total) throw badUsage(`${name} lasts ${time(total)}, so --offset is past its end`);
  const left = total - start;
  const length = wanted < 0 ? left : wanted;
  if (left > length) {
    warn(
      `${name} lasts ${time(total)}, and only ${time(start)} to ${time(start + length)} is used. --offset moves that`,
    );
  }
  if (left < length) warn(`${name} gives ${left} of the ${length} samples that the model takes. The rest are silence`);

  let data = new Float64Array(length);
  data.set(resample(sound.samples, sound.rate / rate, start, Math.min(left, length)));
  const isPcm = !isFloating(info.dtype) && !info.quantization;
  if (isPcm) data = data.map((sample) => Math.min(Math.max(Math.round(sample * 32768), -32768), 32767));
  return convert(name, { dtype: "float64", shape: [length], data }, info);
}
