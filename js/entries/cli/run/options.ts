// The flags of `run`, and what its parts share.
import type { Model, Signature, TensorInfo } from "#tensorlane";
import { flag, real, seconds, text, texts, type Values, whole } from "../arguments.js";
import type { Result } from "../command.js";
import { INPUT_OPTIONS } from "../inputs/gather.js";
import { MODEL_OPTIONS } from "../model.js";
import type { Output, Ranking, RankOptions } from "../outputs/ranking.js";

export const WINDOW_OPTIONS = {
  duration: seconds("WAV: how much of the sound to use. Default: all"),
  hop: seconds("WAV: from the start of one window to that of the next. Default: a window's length"),
  window: seconds("WAV: a window's length, if the model takes any. Default: the whole sound"),
};

export const RUN_OPTIONS = {
  top: whole(1, Infinity, "Print the N best classes. Default: 5, of an output that has labels"),
  "min-score": real("Leave out classes that score lower. Default: the model's own threshold, if any"),
  labels: text("FILE", "The classes' names, one on each line, instead of the model's own"),
  output: texts("NAME", "Only this output. It may be repeated"),
  save: text("FOLDER", "Write each output there as a .npy file"),
  raw: flag("Give quantized outputs as stored integers, not as real numbers"),
  generate: flag("Make up the inputs that have no file"),
  ...INPUT_OPTIONS,
  ...WINDOW_OPTIONS,
  ...MODEL_OPTIONS,
};

/** What stays the same from one input file to the next. */
export interface Setup {
  model: Model;
  signature: Signature;
  /** The outputs that were asked for. */
  wanted: readonly TensorInfo[];
  values: Values<typeof RUN_OPTIONS>;
  ranking: RankOptions;
  /** Whether the outputs are printed or saved even if a task can read them. */
  needsOutputs: boolean;
}

export interface Findings {
  outputs: readonly Output[];
  /** There is one for each output. */
  rankings: readonly (Ranking | undefined)[];
  /** What a task makes of the outputs. Its lines, if it has any, take the place of their summaries. */
  reading?: Result | undefined;
}
