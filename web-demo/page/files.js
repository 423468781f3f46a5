// Sorts the files that are chosen or dropped into a model, a photo and a sound, and points out one in the wrong place.
import { chooseContent, chooseSubject, takes } from "./demo.js";
import { readPhoto } from "./inputs/photo.js";
import { LandmarkSubject } from "./subjects/landmarks.js";
import { ModelSubject } from "./subjects/model.js";
import { failure, showError } from "./views/error.js";

/** @typedef {"model" | "photo" | "sound"} Kind */

const MODEL_NAME = /\.(tflite|onnx|circle|task)$/i;
/** Trying a file as a photo reads all of it. */
const LARGEST_TRIED = 32e6;

/** Counts the deliveries, since a large photo takes long enough to be overtaken. */
let deliveries = 0;

/**
 * @param {File} file
 * @returns {Promise<Kind | undefined>}
 */
async function kindOf(file) {
  if (file.type.startsWith("image/")) return "photo";
  if (/^(audio|video)\//.test(file.type)) return "sound";
  // A browser takes the type from the name, which may be wrong.
  const picture = file.size > LARGEST_TRIED ? undefined : await createImageBitmap(file).catch(() => undefined);
  picture?.close();
  if (picture) return "photo";
  return MODEL_NAME.test(file.name) ? "model" : undefined;
}

/**
 * A model often comes with its external data, its labels or its licence. A file of no known kind is opened as what was
 * asked for, to say what is wrong with it.
 * @param {File[]} files
 * @param {Kind} [asked] what the button asked for. A drop may hold anything.
 */
export async function receive(files, asked) {
  if (files.length === 0) return;
  const delivery = ++deliveries;
  const kinds = await Promise.all(files.map(kindOf));
  if (delivery !== deliveries) return;
  const isLacking = asked ? !kinds.includes(asked) : !kinds.some(Boolean);
  if (isLacking && kinds.includes(undefined)) kinds[kinds.indexOf(undefined)] = asked ?? "model";
  const first = (kind) => files[kinds.indexOf(kind)];
  if (asked && !first(asked)) {
    const kind = kinds.find(Boolean);
    const error = failure(`This is not a ${asked}`, `${first(kind).name} is a ${kind}.`);
    const canBeUsed = kind === "model" || takes(kind);
    return showError(error, canBeUsed ? { action: [`Use it as the ${kind}`, () => receive(files)] } : {});
  }
  const model = first("model");
  if (/\.task$/i.test(model?.name)) chooseSubject(new LandmarkSubject(model.name, model));
  else if (model) {
    const externalData = Object.fromEntries(files.filter((file) => file !== model).map((file) => [file.name, file]));
    chooseSubject(new ModelSubject(model.name, model, { externalData }));
  }
  const source = ["photo", "sound"].find(first);
  if (!source) return;
  try {
    const content = source === "photo" ? await readPhoto(first(source)) : first(source);
    if (delivery === deliveries) chooseContent(source, content, first(source).name);
  } catch (error) {
    showError(error);
  }
}
