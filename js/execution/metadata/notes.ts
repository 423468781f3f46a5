// Completes what a model's metadata says with the files that are packed with it.
import { TensorlaneError } from "../../errors.js";
import type { Metadata, TensorInfo } from "../../types.js";
import type { CoreTensorInfo } from "../../wasm/types.js";
import { calibrationOf, readSigmoids } from "./calibration.js";
import { dictionaryOf, findDictionary, isDictionary } from "./dictionary.js";

/** Over all of a model's files of labels, and again over those of calibrations. */
const MOST_LINES = 2 ** 20;

const DICTIONARY_FIELDS = ["description", "version", "author", "license", "task"];

const BOX_TYPES = ["corners", "corner", "center"] as const;

export interface Notes {
  metadata: Metadata | undefined;
  input: (info: CoreTensorInfo) => TensorInfo;
  output: (info: CoreTensorInfo) => TensorInfo;
}

/**
 * Reads files that have a line for each class. An empty line keeps its place, as the later indices depend on that.
 * Tensors that name one file share what is read from it.
 */
function lineReader<T>(items: string, trim: (text: string) => string, read: (lines: string[]) => T) {
  const known = new Map<Uint8Array, T>();
  let left = MOST_LINES;
  return (file: Uint8Array): T | undefined => {
    if (!known.has(file)) {
      const text = trim(new TextDecoder().decode(file));
      const lines = text ? text.split(/\r\n?|\n/, left + 1) : [];
      left -= lines.length;
      if (left < 0)
        throw new TensorlaneError("limit-exceeded", `The model is over the limit of ${MOST_LINES} ${items}`);
      known.set(file, read(lines));
    }
    return known.get(file);
  };
}

export function readNotes(declared: Omit<Metadata, "files"> | null, files: ReadonlyMap<string, Uint8Array>): Notes {
  const dictionary = declared?.properties ? dictionaryOf(declared.properties) : findDictionary(files.values());
  const labelsIn = lineReader(
    "labels",
    (text) => text.trimEnd(),
    (lines) => lines,
  );
  // An empty last line of a calibration is a class too.
  const sigmoidsIn = lineReader("calibrated classes", (text) => text, readSigmoids);

  function complete({ notes, ...info }: CoreTensorInfo, otherLabels?: readonly string[]): TensorInfo {
    const { labelFile = "", calibrationFile = "", calibration, minScore, axisNames, box, ...rest } = notes;
    const [labelBytes, calibrationBytes] = [files.get(labelFile), files.get(calibrationFile)];
    // Ultralytics' older exporters declare their dictionary as a file of labels.
    const labels = labelBytes && !isDictionary(labelBytes) ? labelsIn(labelBytes) : otherLabels;
    return {
      ...info,
      ...rest,
      // The option "shapes" may have changed the rank.
      ...(axisNames && axisNames.length === info.shape?.length && { axisNames }),
      ...(labels && { labels }),
      ...(calibration && { calibration: calibrationOf(calibration, calibrationBytes && sigmoidsIn(calibrationBytes)) }),
      ...(typeof minScore === "number" && { minScore }),
      ...(box && {
        boxFormat: { type: BOX_TYPES[box[0] - 1] ?? "unknown", order: box.slice(2), inPixels: box[1] === 1 },
      }),
    };
  }

  const fields = [...(dictionary?.fields ?? [])].filter(([key]) => DICTIONARY_FIELDS.includes(key));
  // The channels of a segmenter's image-shaped output are prototypes of masks, not classes.
  const hasClasses = ({ shape }: CoreTensorInfo) => dictionary?.fields.get("task") !== "segment" || shape?.length !== 4;
  return {
    metadata:
      declared !== null || files.size > 0
        ? { ...Object.fromEntries(fields), ...declared, files: Object.fromEntries(files) }
        : undefined,
    input: (info) => complete(info),
    output: (info) => complete(info, hasClasses(info) ? dictionary?.labels : undefined),
  };
}
