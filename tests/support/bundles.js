// Makes `.task` bundles of MediaPipe's separate models, for Tensorlane and for MediaPipe Tasks alike.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { corpusFolder } from "./corpus.js";
import { findMediapipeModels } from "./tasks.js";
import { modelMetadata, writeRoot } from "./tflite.js";

const ZIP = `
import base64, io, json, sys, zipfile
packed = io.BytesIO()
with zipfile.ZipFile(packed, "w", int(sys.argv[1])) as archive:
    for name, data in json.load(sys.stdin):
        archive.writestr(name, base64.b64decode(data))
sys.stdout.buffer.write(packed.getvalue())`;

/** `files` has bytes by name. */
export function bundleOf(files, { deflate = false } = {}) {
  const input = JSON.stringify(
    Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString("base64")]),
  );
  return new Uint8Array(execFileSync("python3", ["-c", ZIP, deflate ? "8" : "0"], { input, maxBuffer: Infinity }));
}

/**
 * Gives a model metadata in place of what it has. A FlatBuffer's offsets point forwards, so a new root in front of the file
 * can refer to the old tables.
 */
function withMetadata(file, fields) {
  const old = new DataView(file.buffer, file.byteOffset, file.length);
  const follow = (at) => at + old.getUint32(at, true);
  const root = follow(0);
  const field = (slot) => follow(root + old.getUint16(root - old.getInt32(root, true) + 4 + 2 * slot, true));
  const buffers = Array.from({ length: old.getUint32(field(4), true) }, (_item, index) =>
    follow(field(4) + 4 + 4 * index),
  );
  const metadata = writeRoot(fields, "M001");

  const front = Buffer.alloc(16 * Math.ceil((160 + 4 * buffers.length + metadata.length) / 16));
  const link = (at, to) => front.writeUInt32LE(to - at, at);
  const table = (at, vtable, ...slots) => {
    [4 + 2 * slots.length, Math.max(...slots) + 4, ...slots].forEach((value, index) =>
      front.writeUInt16LE(value, vtable + 2 * index),
    );
    front.writeInt32LE(at - vtable, at);
  };
  // The model has its version, operator codes, subgraphs, buffers and metadata.
  link(0, 28);
  front.write("TFL3", 4);
  table(28, 8, 4, 8, 12, 0, 16, 0, 20);
  front.writeUInt32LE(3, 32);
  link(36, front.length + field(1));
  link(40, front.length + field(2));
  link(44, 100);
  link(48, 52);
  // The one entry of metadata has a name and the index of a buffer.
  front.writeUInt32LE(1, 52);
  link(56, 68);
  table(68, 60, 4, 8);
  link(72, 80);
  front.writeUInt32LE(buffers.length, 76);
  front.writeUInt32LE(front.write("TFLITE_METADATA", 84), 80);
  // That buffer follows the old ones.
  const last = 104 + 4 * buffers.length;
  front.writeUInt32LE(buffers.length + 1, 100);
  buffers.forEach((buffer, index) => link(104 + 4 * index, front.length + buffer));
  link(last, last + 12);
  table(last + 12, last + 4, 4);
  const data = 16 * Math.ceil((last + 24) / 16);
  link(last + 16, data - 4);
  front.writeUInt32LE(metadata.length, data - 4);
  front.set(metadata, data);
  return Buffer.concat([front, file]);
}

/** Gives a bundle for each kind. That of faces is MediaPipe's own, from the corpus. */
export async function makeBundles() {
  const paths = await findMediapipeModels();
  const read = (name) => readFileSync(paths[name]);
  // MediaPipe Tasks refuses a model that does not say how to normalize its input.
  const normalizing = modelMetadata(
    "Pose",
    { name: "image", mean: [0], std: [255] },
    Array(5).fill({ name: "output" }),
  );
  return {
    face: readFileSync(join(corpusFolder, "tasks/face_landmarker_v2_with_blendshapes.task")),
    hand: bundleOf({
      "hand_detector.tflite": read("palm_detection_full"),
      "hand_landmarks_detector.tflite": read("hand_landmark_full"),
    }),
    pose: bundleOf({
      "pose_detector.tflite": read("pose_detection"),
      "pose_landmarks_detector.tflite": withMetadata(read("pose_landmark_full"), normalizing),
    }),
  };
}
