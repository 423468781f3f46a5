// Runs in Node and in pages alike, so the caller brings the checker and the files.

import { loadModel } from "tensorlane";
import { preferDevice } from "../support/prefer-device.js";
import { statisticsOf } from "../support/statistics.js";

/**
 * The checker's verdict on one model, and the `placement` after its last run: a right answer from a fallback would
 * say nothing about the backend under test.
 */
export async function judge(entry, source, { prefers, ...options }, { checkModel, readCorpusFile, exact }) {
  let placement;
  let share;
  let reasons;
  async function load() {
    const model = await (prefers
      ? preferDevice(prefers, (more) => loadModel(source, { ...options, ...more }))
      : loadModel(source, options));
    return {
      async run(inputs, runOptions) {
        const outputs = await model.run(inputs, runOptions);
        placement = model.placement;
        reasons ??= model.reasons;
        share ??= statisticsOf(model.current ?? model).deviceShare;
        return outputs;
      },
      dispose: () => model.dispose(),
    };
  }
  const verdict = await checkModel(entry, { load, read: readCorpusFile, exact });
  return { verdict, placement, share, reasons };
}
