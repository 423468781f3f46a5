// Reads WAV files of PCM or floating-point samples.
import { badInput } from "../failure.js";
import type { InputFile } from "../files.js";
import { warn } from "../terminal.js";

export interface Sound {
  /** The mean of the channels, where full scale is -1 to 1. */
  samples: Float64Array;
  rate: number;
}

type SampleReader = (bytes: Buffer, offset: number) => number;

const [PCM, FLOAT, EXTENSIBLE] = [1, 3, 0xfffe];

const COMPRESSIONS: Record<number, string> = { 2: "ADPCM", 6: "A-law", 7: "mu-law", 17: "IMA ADPCM", 85: "MP3" };

/** A program that writes to a pipe puts one of these for a length that it does not know yet. */
const isUnknownLength = (length: number) => length === 0 || length >= 0x7fff0000;

function findChunks({ bytes, name }: InputFile): { format: Buffer; data: Buffer } {
  let format: Buffer | undefined;
  let data: Buffer | undefined;
  for (let offset = 12; offset + 8 <= bytes.length && !(format && data);) {
    const [id, length] = [bytes.toString("latin1", offset, offset + 4), bytes.readUInt32LE(offset + 4)];
    const body = bytes.subarray(offset + 8, offset + 8 + length);
    if (id === "fmt ") format = body;
    if (id === "data") {
      // An empty chunk is truly empty if the file's own length was filled in.
      const isOpen = isUnknownLength(length) && (length > 0 || bytes.readUInt32LE(4) + 8 !== bytes.length);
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
  return { format, data };
}

/** Samples with fewer bits than their bytes hold are aligned to the top, so only the width matters. */
function sampleReader(name: string, tag: number, width: number): SampleReader {
  if (tag === PCM && width === 1) return (bytes, offset) => (bytes.readUInt8(offset) - 128) / 128;
  if (tag === PCM && width <= 4) return (bytes, offset) => bytes.readIntLE(offset, width) / 2 ** (8 * width - 1);
  if (tag === FLOAT && width === 4) return (bytes, offset) => bytes.readFloatLE(offset);
  if (tag === FLOAT && width === 8) return (bytes, offset) => bytes.readDoubleLE(offset);
  const encoding = COMPRESSIONS[tag] ?? `the format ${tag}, with ${8 * width} bits`;
  throw badInput(`${name} is encoded as ${encoding}. Convert it to 16-bit PCM`);
}

export function readWav(file: InputFile): Sound {
  const { name } = file;
  const { format, data } = findChunks(file);
  const tag = format.readUInt16LE(format.readUInt16LE(0) === EXTENSIBLE && format.length >= 26 ? 24 : 0);
  const [channels, rate, frameBytes] = [format.readUInt16LE(2), format.readUInt32LE(4), format.readUInt16LE(12)];
  const width = Math.ceil(format.readUInt16LE(14) / 8);
  const read = sampleReader(name, tag, width);
  if (rate === 0 || frameBytes === 0 || frameBytes !== channels * width) {
    const found = `${rate} Hz, and ${channels} channel(s) of ${width} bytes in frames of ${frameBytes}`;
    throw badInput(`${name} has a damaged header: ${found}`);
  }
  if (data.length < frameBytes) throw badInput(`${name} has no samples`);

  const samples = new Float64Array(Math.floor(data.length / frameBytes)).map((_zero, frame) => {
    let sum = 0;
    for (let channel = 0; channel < channels; channel++) sum += read(data, frame * frameBytes + channel * width);
    return sum / channels;
  });
  if (tag === FLOAT && samples.some((sample) => !(Math.abs(sample) <= 2))) {
    warn(`${name} has samples far outside -1 to 1, which are used as they are`);
  }
  return { samples, rate };
}
