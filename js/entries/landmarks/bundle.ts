// Finds the models in a `.task` bundle, which is a ZIP archive that may hold other bundles.
import { TensorlaneError } from "#tensorlane";
import { quoted } from "../../errors.js";
import { diagnoseText, headOf } from "../../io/file-kind.js";
import type { ModelFile } from "../../io/source.js";
import { badModel, badOption } from "../shared/errors.js";
import { internals } from "../shared/internals.js";
import { KINDS } from "./kinds/index.js";
import type { LandmarkKind, LandmarkModels } from "./types.js";

const PAIR = "For separate models, pass { kind, detector, landmarks }";
const MOST_NAMES_SHOWN = 8;

/** The CRC-32 of ZIP. A bundle's files are stored as they are, so nothing else would notice a changed weight. */
function checksumOf(bytes: Uint8Array): number {
  const table = Int32Array.from({ length: 256 }, (_item, byte) => {
    let rest = byte;
    for (let bit = 0; bit < 8; bit++) rest = (rest >>> 1) ^ (rest & 1 ? 0xedb88320 : 0);
    return rest;
  });
  let sum = -1;
  for (let index = 0; index < bytes.length; index++)
    sum = (sum >>> 8) ^ (table[(sum ^ (bytes[index] as number)) & 255] as number);
  return ~sum >>> 0;
}

/** Gives the files by their names in lower case, without any folder. */
async function unpack(bytes: Uint8Array, name: string): Promise<Map<string, Uint8Array>> {
  try {
    const files = await internals().readArchive(bytes, true, checksumOf);
    return new Map([...files].map(([path, file]) => [path.replace(/.*[/\\]/s, "").toLowerCase(), file]));
  } catch (cause) {
    if (!(cause instanceof TensorlaneError)) throw cause;
    throw new TensorlaneError(cause.code, `${name} cannot be read as a bundle. ${cause.message}`);
  }
}

export async function readBundle(bundle: ModelFile, wanted: LandmarkKind | undefined): Promise<LandmarkModels> {
  const name = bundle.name === "The model" ? "The file" : bundle.name;
  const head = headOf(bundle.bytes);
  // MediaPipe's own bundles start with two bytes of padding.
  if (!/^\0{0,4}PK/.test(head)) {
    const problem = /^.{4}TFL3/s.test(head) ? "is one model" : (diagnoseText(head) ?? "is no ZIP archive");
    throw badModel(`${name} ${problem}. A landmarker is a .task bundle. ${PAIR}`);
  }
  const files = await unpack(bundle.bytes, name);
  // A gesture recognizer holds a hand landmarker.
  for (const [inner, bytes] of [...files].filter(([each]) => /^(face|hand|pose)_landmarker\.task$/.test(each))) {
    for (const [each, file] of await unpack(bytes, `${name} has ${inner}, which`)) files.set(each, file);
  }

  const found = (Object.keys(KINDS) as LandmarkKind[]).flatMap((kind) => {
    const [detector, landmarks] = [
      files.get(`${kind}_detector.tflite`),
      files.get(`${kind}_landmarks_detector.tflite`),
    ];
    const blendshapes = files.get(`${kind}_blendshapes.tflite`);
    return detector && landmarks ? [{ kind, detector, landmarks, blendshapes }] : [];
  });
  if (found.length === 0) {
    const names = quoted(...[...files.keys()].slice(0, MOST_NAMES_SHOWN)) || "no file";
    throw badModel(
      `${name} lacks the two models of a landmarker, such as "hand_detector.tflite" and "hand_landmarks_detector.tflite". It has ${names}`,
    );
  }
  const [models, rival] = found.filter(({ kind }) => wanted === undefined || kind === wanted);
  if (models && !rival) return models;
  throw badOption(
    `loadLandmarker: the option "kind" must name one that the bundle has: ${quoted(...found.map(({ kind }) => kind))}`,
  );
}
