// The public types. docs/audio.md is their manual. They name nothing of the DOM, which a Node program may not have.
import type { RunOptions } from "../../types.js";
import type { Classification, ClassifyOptions } from "../vision/types.js";

/** One channel of sound. Floats run from -1 to 1, and the integers of an `Int16Array` over their whole range. */
export interface RawAudio {
  readonly samples: Float32Array | Float64Array | Int16Array;
  /** The samples in a second. */
  readonly sampleRate: number;
}

/** As much of Web Audio's `AudioBuffer` as is read. */
export interface AudioBufferLike {
  readonly sampleRate: number;
  readonly numberOfChannels: number;
  getChannelData(channel: number): Float32Array;
}

/** Bytes and Blobs hold a sound file. A string or a URL names a local file, in Node only. */
export type AudioSource = RawAudio | AudioBufferLike | Uint8Array | ArrayBufferLike | Blob | string | URL;

export interface DecodeAudioOptions extends Pick<RunOptions, "signal"> {
  /** The samples in a second of the result. */
  sampleRate: number;
}

export interface ClassifyAudioOptions extends Pick<
  ClassifyOptions,
  "top" | "minScore" | "output" | "labels" | "signature" | "signal"
> {
  /** The rate that the model expects, if its metadata does not say. It is also the rate of a bare `Float32Array`. */
  sampleRate?: number | undefined;
  /** The seconds from the start of one window to the start of the next. By default it is the length of a window. */
  hop?: number | undefined;
  /** The seconds in a window, for a model that takes any number of samples. By default the whole sound is one window. */
  window?: number | undefined;
}

/** A stretch of a sound, in seconds, with its best classes first. */
export interface AudioWindow {
  start: number;
  /** The last window ends with the sound, and so may be shorter than the others. */
  end: number;
  classes: Classification[];
}
