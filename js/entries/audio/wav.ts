// Reads WAV files of PCM, floating-point, A-law or mu-law samples.
import { DETACHED, isDetached } from "../../util/values.js";
import { badInput } from "../shared/errors.js";
import { viewOf } from "../vision/segments.js";
import { isRate, RATES, type Sound } from "./sound.js";

type SampleReader = (view: DataView, offset: number) => number;

const [PCM, FLOAT, A_LAW, MU_LAW, EXTENSIBLE] = [1, 3, 6, 7, 0xfffe];

const COMPRESSIONS: Record<number, string> = { 2: "ADPCM", 17: "IMA ADPCM", 49: "GSM", 85: "MP3" };

/** G.711 stores a sign, three bits of exponent and four of mantissa, with some of the bits inverted. */
function fromALaw(byte: number): number {
  const [exponent, mantissa] = [((byte ^ 0x55) >> 4) & 7, (byte ^ 0x55) & 15];
  const size = exponent ? (2 * mantissa + 33) << (exponent - 1) : 2 * mantissa + 1;
  return (byte & 0x80 ? size : -size) / 4096;
}

function fromMuLaw(byte: number): number {
  const size = ((2 * (~byte & 15) + 33) << ((~byte >> 4) & 7)) - 33;
  return (byte & 0x80 ? size : -size) / 8192;
}

/** By format and bytes. Samples with fewer bits than their bytes hold are aligned to the top, so only the width matters. */
const READERS: Record<number, Record<number, SampleReader>> = {
  [PCM]: {
    1: (view, offset) => (view.getUint8(offset) - 128) / 128,
    2: (view, offset) => view.getInt16(offset, true) / 2 ** 15,
    3: (view, offset) => (view.getInt8(offset + 2) * 65536 + view.getUint16(offset, true)) / 2 ** 23,
    4: (view, offset) => view.getInt32(offset, true) / 2 ** 31,
  },
  [FLOAT]: { 4: (view, offset) => view.getFloat32(offset, true), 8: (view, offset) => view.getFloat64(offset, true) },
  [A_LAW]: { 1: (view, offset) => fromALaw(view.getUint8(offset)) },
  [MU_LAW]: { 1: (view, offset) => fromMuLaw(view.getUint8(offset)) },
};

/** A program that writes to a pipe puts one of these for a length that it does not know yet. */
const isUnknownLength = (length: number) => length === 0 || length >= 0x7fff0000;

function findChunks(bytes: Uint8Array, name: string): { format: DataView; data: Uint8Array } {
  const view = viewOf(bytes);
  let format: Uint8Array | undefined;
  let data: Uint8Array | undefined;
  for (let offset = 12; offset + 8 <= bytes.length && !(format && data);) {
    const id = String.fromCharCode(...bytes.subarray(offset, offset + 4));
    // Without this, a file of zeros would be walked eight bytes at a time.
    if (!/^[ -~]{4}$/.test(id)) break;
    const length = view.getUint32(offset + 4, true);
    const body = bytes.subarray(offset + 8, offset + 8 + length);
    if (id === "fmt ") format = body;
    if (id === "data") {
      // An empty chunk is truly empty if the file's own length was filled in.
      const isOpen = isUnknownLength(length) && (length > 0 || view.getUint32(4, true) + 8 !== bytes.length);
      if (!isOpen && body.length < length) {
        throw badInput(`${name} is cut off: it has ${body.length} of its ${length} bytes of samples`);
      }
      data = isOpen ? bytes.subarray(offset + 8) : body;
    }
    offset += 8 + length + (length % 2);
  }
  if (!format || format.length < 16 || !data) {
    throw badInput(`${name} is cut off or damaged: it lacks a whole "${data ? "fmt" : "data"}" chunk`);
  }
  return { format: viewOf(format), data };
}

/** Gives the mean of the file's channels, or the name of its encoding if that is not read here. */
export function readWav(bytes: Uint8Array, name: string): Sound | string {
  const { format, data } = findChunks(bytes, name);
  const field = (offset: number) => format.getUint16(offset, true);
  const tag = field(field(0) === EXTENSIBLE && format.byteLength >= 26 ? 24 : 0);
  const [channels, rate, frameBytes] = [field(2), format.getUint32(4, true), field(12)];
  const width = Math.ceil(field(14) / 8);
  const readSample = READERS[tag]?.[width];
  if (!readSample) return COMPRESSIONS[tag] ?? `the format ${tag}, with ${8 * width} bits`;
  if (frameBytes === 0 || frameBytes !== channels * width) {
    throw badInput(`${name} has a damaged header: ${channels} channel(s) of ${width} bytes in frames of ${frameBytes}`);
  }
  if (!isRate(rate))
    throw badInput(`${name} has a damaged header: its rate is ${rate as number} Hz, and must be ${RATES}`);

  const view = viewOf(data);
  const read = (start: number, end: number) => {
    if (isDetached(data)) throw badInput(`${name} ${DETACHED}`);
    const samples = new Float32Array(end - start);
    for (let index = 0, offset = start * frameBytes; index < samples.length; index++) {
      let sum = 0;
      for (let channel = 0; channel < channels; channel++, offset += width) sum += readSample(view, offset);
      samples[index] = sum / channels;
    }
    return samples;
  };
  return { name, rate, length: Math.floor(data.length / frameBytes), read };
}
