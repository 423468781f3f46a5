// Cuts a person out of a photo: node cutout.js [photo] [cutout.png]
import { fileURLToPath } from "node:url";
import { loadModel } from "tensorlane";
import { decodeImage, segment } from "tensorlane/vision";
import { writePng } from "./png.js";

const SEGMENTER = new URL(import.meta.resolve("@mediapipe/selfie_segmentation/selfie_segmentation.tflite"));
const PORTRAIT = fileURLToPath(new URL("astronaut.jpg", import.meta.url));

/**
 * @param {string} photoPath
 * @param {string} outputPath
 */
async function cutOut(photoPath, outputPath) {
  const photo = await decodeImage(photoPath);
  const model = await loadModel(SEGMENTER);
  try {
    const start = performance.now();
    const mask = await segment(model, photo, { range: [0, 1] });
    const milliseconds = performance.now() - start;

    // The score of class 1 is the probability that a pixel shows a person.
    mask.scores(1).forEach((person, pixel) => {
      photo.data[4 * pixel + 3] = Math.round(photo.data[4 * pixel + 3] * person);
    });
    writePng(outputPath, photo);

    const { backend, threads } = model.placement;
    console.log(
      `Saved ${outputPath}. The photo was segmented on ${backend}, ${threads} thread(s), in ${milliseconds.toFixed(1)} ms.`,
    );
  } finally {
    await model.dispose();
  }
}

try {
  await cutOut(process.argv[2] ?? PORTRAIT, process.argv[3] ?? "cutout.png");
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
