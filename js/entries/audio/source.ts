// Turns whatever holds a sound into one channel of samples.
import { host } from "#audio-host";
import { TensorlaneError } from "#tensorlane";
import { messageOf } from "../../errors.js";
import { publicPart, safeCause } from "../../util/redact.js";
import { bytesOf, describeValue, DETACHED, isDetached, kindOf } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { otherKindOf, soundKindOf } from "./file-kind.js";
import { checkFileSize, isRate, RATES, type Sound } from "./sound.js";
import type { AudioBufferLike, RawAudio } from "./types.js";
import { readWav } from "./wav.js";

const UNNAMED = "The sound";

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
  if (bytes.length === 0) throw badInput(`${name} is empty`);
  checkFileSize(name, bytes.length);
  const other = otherKindOf(bytes);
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

function bytesOnceRead(reading: Promise<Uint8Array>, name: string, location = ""): Promise<Uint8Array> {
  return reading.catch((error: unknown) => {
    if (error instanceof TensorlaneError) throw error;
    const cause = safeCause(error, location);
    throw new TensorlaneError("fetch-failed", `${name} cannot be read: ${messageOf(cause)}`, { cause });
  });
}

/** A browser's codecs resample as they decode, so they are told the `rate` that is wanted. The result may have another. */
export async function readSound(source: unknown, rate: number): Promise<Sound> {
  if (isDetached(source)) throw badInput(`${UNNAMED} ${DETACHED}`);
  switch (kindOf(source)) {
    case "Uint8Array":
      return decode(bytesOf(source as Uint8Array), UNNAMED, rate);
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return decode(new Uint8Array(source as ArrayBuffer), UNNAMED, rate);
    case "Blob":
    case "File": {
      const blob = source as Blob & Partial<File>;
      const name = blob.name || UNNAMED;
      checkFileSize(name, blob.size);
      const reading = blob.arrayBuffer().then((buffer) => new Uint8Array(buffer));
      return decode(await bytesOnceRead(reading, name), name, rate);
    }
    case "String":
    case "URL": {
      const location = String(source);
      if (!host.readFile || /^(https?|data|blob):/i.test(location)) {
        throw badInput("A sound is not fetched from a URL. Pass await (await fetch(url)).blob()");
      }
      const name = publicPart(location) || '""';
      return decode(await bytesOnceRead(host.readFile(location, name), name, location), name, rate);
    }
  }
  if (ArrayBuffer.isView(source)) throw badInput("The rate of the samples is not known. Pass { samples, sampleRate }");
  const object = Object(source) as Partial<RawAudio & AudioBufferLike>;
  if (typeof object.getChannelData === "function") return mixBuffer(source as AudioBufferLike, UNNAMED);
  if (object.samples) return mix([object.samples], object.sampleRate, UNNAMED);
  const kinds = `a Blob, a file's bytes, ${host.readFile ? "a path" : "an AudioBuffer"} or { samples, sampleRate }`;
  throw badInput(`A sound must be ${kinds}, not ${describeValue(source)}`);
}
