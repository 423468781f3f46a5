import type { AudioBufferLike } from "../types.js";

/** What differs between Node and the web. "#audio-host" names one implementation in each bundle. */
export interface AudioHost {
  /** Decodes a file with the host's own codecs, at the rate or at one near it. Gives nothing where there are none. */
  decode?(bytes: Uint8Array, rate: number): Promise<AudioBufferLike> | undefined;
  /** Completes a sentence that says why there are none, and what to do. */
  readonly withoutCodecs: string;
  /** What else a sound may be here, for the list in an error message. */
  readonly otherSource: string;
}
