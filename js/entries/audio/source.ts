// Turns whatever holds a sound into one channel of samples.
import { host } from "#audio-host";
import { TensorlaneError } from "#tensorlane";
import { describeValue, DETACHED, isDetached, kindOf } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { imageKindOf, otherKindOf, soundKindOf } from "../shared/files/kinds.js";
import { type FileRules, withFile } from "../shared/files/read.js";
import { isRate, RATES, type Sound } from "./sound.js";
import type { AudioBufferLike, RawAudio } from "./types.js";
import { readWav } from "./wav.js";

const UNNAMED = "The sound";
const FILE_RULES: FileRules = { unnamed: UNNAMED, mostMebibytes: 1024 };

/** The samples are copied at once, so that the caller may fill its arrays again. */
function mix(channels: readonly RawAudio["samples"][], rate: unknown, name: string): Sound {
  if (!isRate(rate)) throw badInput(`The sound's sampleRate must be ${RATES}, not ${describeValue(rate)}`);
  for (const channel of channels) {
    if (!/^(Float32|Float64|Int16)Array$/.test(kindOf(channel))) {
      const kinds = "a Float32Array, a Float64Array or an Int16Array";
      throw badInput(`The sound's samples must be ${kinds}, not ${describeValue(channel)}`);
    }
    if (isDetached(channel)) throw badInput(`The array of samples ${DETACHED}`);
  }
  const samples = new Float32Array(channels[0]?.length ?? 0);
  for (const channel of channels) {
    const divisor = channels.length * (kindOf(channel) === "Int16Array" ? 32768 : 1);
    for (let index = 0; index < samples.length; index++)
      samples[index] = (samples[index] ?? 0) + (channel[index] ?? 0) / divisor;
  }
  return { name, rate, length: samples.length, read: (start, end) => samples.subarray(start, end) };
}

function mixBuffer(buffer: AudioBufferLike, name: string): Sound {
  const channels = Array.from({ length: buffer.numberOfChannels }, (_item, channel) => buffer.getChannelData(channel));
  return mix(channels, buffer.sampleRate, name);
}

async function decode(bytes: Uint8Array, name: string, rate: number): Promise<Sound> {
  const other = imageKindOf(bytes) ? "an image" : otherKindOf(bytes);
  if (other) throw badInput(`${name} is ${other}, not a sound`);
  let kind = soundKindOf(bytes);
  if (kind === "WAV") {
    const wav = readWav(bytes, name);
    if (typeof wav !== "string") return wav;
    kind = `WAV that is encoded as ${wav}`;
  }
  const found = `${name} is ${kind ?? "in no known format of sound"}`;
  const decoding = host.decode?.(bytes, rate);
  if (!decoding) throw badInput(`${found}, and ${host.withoutCodecs}`);
  const buffer = await decoding.catch((cause: unknown) => {
    const reasons = "It may be damaged, have no sound, or need a codec that the browser lacks";
    throw new TensorlaneError("invalid-input", `${found}, and this browser cannot decode it. ${reasons}`, { cause });
  });
  return mixBuffer(buffer, name);
}

/** A browser's codecs resample as they decode, so they are told the `rate` that is wanted. The result may have another. */
export async function readSound(source: unknown, rate: number): Promise<Sound> {
  const file = withFile(source, FILE_RULES, (bytes, name) => decode(bytes, name, rate));
  if (file) return file;
  if (ArrayBuffer.isView(source)) throw badInput("The rate of the samples is not known. Pass { samples, sampleRate }");
  const object = Object(source) as Partial<RawAudio & AudioBufferLike>;
  if (typeof object.getChannelData === "function") return mixBuffer(source as AudioBufferLike, UNNAMED);
  if (object.samples) return mix([object.samples], object.sampleRate, UNNAMED);
  const kinds = `a Blob, a file's bytes, ${host.otherSource} or { samples, sampleRate }`;
  throw badInput(`A sound must be ${kinds}, not ${describeValue(source)}`);
}
