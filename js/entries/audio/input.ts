// Makes a model's input of samples.
import { quantize } from "#tensorlane";
import { quoted } from "../../errors.js";
import { typeText } from "../../tensor/dtypes.js";
import { isHalf, toHalf } from "../../tensor/halves.js";
import type { Tensor, TensorInfo } from "../../types.js";
import { badInput, badModel, badOption } from "../shared/errors.js";
import { isRate, RATES } from "./sound.js";

export interface Waveform {
  /** How many samples the input takes, or -1 for any number. */
  length: number;
  tensorOf(samples: Float32Array): Tensor;
}

/**
 * Gives the rate that the metadata names, or else the one that is asked for. An `option` that contradicts the metadata is
 * refused, because it is most likely the rate of the sound.
 */
export function modelRateOf(
  { sampleRate: own }: TensorInfo,
  asked: number | undefined,
  option: string,
): number | undefined {
  if (!own) return asked;
  if (!isRate(own)) throw badModel(`The sample rate in the model's metadata is not ${RATES}`);
  if (!asked || asked === own) return own;
  const fix = `Leave out ${option}, which is the model's rate and not the sound's`;
  throw badOption(`The model says that it expects ${own} Hz, not ${asked}. ${fix}`);
}

const toPcm = (sample: number) => Math.min(Math.max(Math.round(sample * 32768), -32768), 32767);

function encoderFor(info: TensorInfo): ((samples: Float32Array) => Tensor["data"]) | undefined {
  const { dtype } = info;
  if (dtype === "float32" || info.quantization) return (samples) => quantize(samples, info);
  if (dtype === "float64") return (samples) => Float64Array.from(samples);
  if (isHalf(dtype)) return (samples) => Uint16Array.from(samples, (sample) => toHalf(dtype, sample));
  return dtype === "int16" ? (samples) => Int16Array.from(samples, toPcm) : undefined;
}

/** Throws unless the input is one row of samples. A dynamic size at the start, before another that is not 1, is the batch. */
export function waveformOf(info: TensorInfo): Waveform {
  const { name, dtype, channels = 1 } = info;
  const shape = info.shape ?? [-1];
  const found = `The input ${quoted(name)} is ${typeText(info)}`;
  if (channels > 1) throw badInput(`${found} with ${channels} channels, and only a model of one channel is supported`);
  const axis = shape.findLastIndex((size) => size !== 1);
  const isRow = shape.every((size, other) => other === axis || size === 1 || (other === 0 && size < 0));
  const [length, encode] = [shape[axis], encoderFor(info)];
  if (!length || !isRow || !encode) {
    const fix = "Features, such as a spectrogram, are not computed";
    throw badInput(`${found}, but a sound needs one row of floats, int16 or quantized samples. ${fix}`);
  }
  const sizes = (count: number) => shape.map((_size, other) => (other === axis ? count : 1));
  return { length, tensorOf: (samples) => ({ dtype, shape: sizes(samples.length), data: encode(samples) }) as Tensor };
}
