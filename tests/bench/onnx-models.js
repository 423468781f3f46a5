// The models of the ONNX benchmark, as entries for `compare`.

import { basename, dirname } from "node:path";
import { MODELS, prepare, REAL_MODELS } from "../onnx/models/catalog.js";
import { NETWORKS } from "./networks/catalog.js";
import { toOnnx } from "./networks/convert.js";
import { WARM_UP_ROUNDS } from "./turns.js";

const detector = NETWORKS.find(({ name }) => name === "yolo_float");
const YOLO = { name: "yolo", locate: () => toOnnx(detector, { channelsFirst: true }), feed: "drawn" };

const SIZES = 120;
const MOST_SIZES_IN_A_TURN = 15;
const range = (first, step) => Array.from({ length: SIZES }, (_, index) => first + step * index);

/** The sizes of the inputs' last axis: tokens, or a line's width. Those of the checked run, 8 and 320, are left out. */
const NEW_SHAPES = {
  minilm_new_shapes: { model: "minilm", sizes: range(9, 1) },
  minilm_int8_new_shapes: { model: "minilm_int8", sizes: range(9, 1) },
  ocr_recognizer_new_shapes: { model: "ocr_recognizer", sizes: range(98, 4) },
};

export const NAMES = [...MODELS, YOLO].map(({ name }) => name);

export const SETS = {
  "the models": [...REAL_MODELS, YOLO].map(({ name }) => name),
  "new shapes": Object.keys(NEW_SHAPES),
};

/** Deals the sizes out so that each turn has some from the whole range, with the small and the large ones mixed. */
function deal(sizes, rounds) {
  const turns = WARM_UP_ROUNDS + rounds;
  const count = Math.min(MOST_SIZES_IN_A_TURN, Math.floor(sizes.length / turns));
  if (count === 0) throw new Error(`There are too few shapes for ${rounds} rounds.`);
  const places = Array.from({ length: count }, (_, index) => (index % 2 ? count - (index + 1) / 2 : index / 2));
  return Array.from({ length: turns }, (_, turn) =>
    places.map((place) => sizes[Math.floor(((place * turns + turn) * sizes.length) / (count * turns))]),
  );
}

/** The entry has the `folders` that a server needs for it. */
export async function findModel(name, rounds) {
  if (Object.hasOwn(NEW_SHAPES, name)) {
    const { model, sizes } = NEW_SHAPES[name];
    return { ...(await findModel(model)), name, trial: "shapes-trial", sizesByTurn: deal(sizes, rounds) };
  }
  const model = [...MODELS, YOLO].find((each) => each.name === name);
  if (!model) throw new Error(`There is no model "${name}". These are the usual ones: ${Object.values(SETS).flat()}`);
  const { path, answers } = await prepare(model);
  const [base, answersBase] = [`/networks/${name}/`, `/networks/answers-${name}/`];
  const url = base + basename(path);
  return {
    name,
    trial: "onnx-trial",
    url,
    onnxUrl: url,
    answers: answersBase + basename(answers),
    folders: { [base]: dirname(path), [answersBase]: dirname(answers) },
  };
}
