// Reads a raw head's anchors and coding from the custom metadata that MediaPipe's tools write.
import { customReader, type Table } from "../metadata/table.js";
import type { Coding } from "./boxes.js";
import { problemWithAnchors } from "./options.js";
import type { AnchorOptions } from "./types.js";

export interface Declared extends Coding {
  anchors: Float32Array | AnchorOptions;
  /** How many offsets each anchor has. */
  numbers: number;
}

/** Far more layers, or aspect ratios, than any detector has. */
const LONGEST_LIST = 64;

/** Both schemas have these fields in a row, from the keypoints' offset on. */
function sharedFields(
  decoding: Table,
  slot: number,
): Pick<Declared, "numbers" | "keypoints" | "boxScales" | "hasBackground"> {
  const scale = (index: number) => decoding.float(slot + 3 + index);
  const boxScales = [scale(0), scale(1), scale(2), scale(3)] as const;
  if (!boxScales.every((each) => each > 0)) throw new RangeError("A scale is not above 0");
  const keypoints = { start: decoding.int(slot), count: decoding.int(slot + 1), step: decoding.int(slot + 2) };
  return { numbers: decoding.int(2), keypoints, boxScales, hasBackground: false };
}

function checked(declared: Declared): Declared {
  const {
    numbers,
    boxStart,
    keypoints: { count, start, step },
  } = declared;
  const hasRoom = count === 0 || (count > 0 && start >= 0 && step >= 2 && start + count * step <= numbers);
  if (hasRoom && boxStart >= 0 && boxStart + 4 <= numbers) return declared;
  throw new RangeError("The box and its keypoints do not fit in an anchor's numbers");
}

/** The schema is MediaPipe's object_detector_metadata_schema.fbs. */
export const objectDetectorOf = customReader("DETECTOR_METADATA", (root) => {
  const fixed = root.table(1).table(0).tables(0);
  const anchors = new Float32Array(4 * fixed.length);
  fixed.forEach((anchor, row) => {
    for (let slot = 0; slot < 4; slot++) anchors[4 * row + slot] = anchor.float(slot);
  });
  const decoding = root.table(2);
  return checked({
    ...sharedFields(decoding, 3),
    anchors,
    boxOrder: "yx",
    boxStart: 0,
    boxSizes: decoding.byte(10) ? "log" : "linear",
    activation: decoding.byte(11) ? "sigmoid" : "none",
  });
});

/** The schema is MediaPipe's face_detector_metadata_schema.fbs. */
export const faceDetectorOf = customReader("FACE_DETECTOR_METADATA", (root) => {
  const [config, decoding] = [root.table(1), root.table(2)];
  const fixedSize = config.byte(8) !== 0;
  const anchors = {
    ...(!fixedSize && { minScale: config.float(2), maxScale: config.float(3) }),
    offset: [config.float(4), config.float(5)] as const,
    strides: config.ints(6),
    aspectRatios: config.floats(7),
    fixedSize,
    interpolatedAspectRatio: config.float(9),
  };
  const isLong = Math.max(anchors.strides.length, anchors.aspectRatios.length) > LONGEST_LIST;
  if (isLong || problemWithAnchors(anchors)) throw new RangeError("Its anchors cannot be made");
  return checked({
    ...sharedFields(decoding, 4),
    anchors,
    boxOrder: decoding.byte(12) ? "xy" : "yx",
    boxStart: decoding.int(3),
    boxSizes: "linear",
    activation: decoding.byte(13) ? "sigmoid" : "none",
  });
});
