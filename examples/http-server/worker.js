// Runs in each thread of the pool, with a model of its own.
import { workerData } from "piscina";
import { loadModel, TensorlaneError } from "tensorlane";
import { classify } from "tensorlane/vision";

/** @type {import("tensorlane").Model | undefined} */
let model;

/** @param {import("tensorlane/vision").ImageSource} image */
export default async function classifyImage(image) {
  try {
    // The pool already fills the cores.
    model ??= await loadModel(workerData.model, { threads: 1 });
    return { classes: await classify(model, image, { range: workerData.range }) };
  } catch (error) {
    if (!(error instanceof TensorlaneError)) throw error;
    // A thrown error would lose its code between threads.
    return { error: { code: error.code, message: error.message } };
  }
}
