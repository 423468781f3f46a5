// Cuts a person out of a photo: node cutout.js [photo] [cutout.png]
import { fileURLToPath } from "node:url";
import { loadModel } from "tensorlane";
import { readImage, resample, writePng } from "./image.js";

const SEGMENTER = new URL(import.meta.resolve("@mediapipe/selfie_segmentation/selfie_segmentation.tflite"));
const PORTRAIT = fileURLToPath(new URL("astronaut.jpg", import.meta.url));

/**
 * @param {string} photoPath
 * @param {string} outputPath
 */
async function cutOut(photoPath, outputPath) {
  const photo = await readImage(photoPath);
  const model = await loadModel(SEGMENTER);
  try {
    // The model takes RGB from 0 to 1. For each pixel, it gives the probability that it shows a person.
    const [, height, width] = model.inputs[0].shape;
    const rgb = resample(photo, width, height).filter((_, index) => index % 4 !== 3);
    const pixels = rgb.map((value) => value / 255);

    const start = performance.now();
    const outputs = await model.run(pixels);
    const milliseconds = performance.now() - start;

    const mask = { data: outputs[model.outputs[0].name].data, width, height };
    resample(mask, photo.width, photo.height).forEach((person, pixel) => {
      photo.data[4 * pixel + 3] = Math.round(photo.data[4 * pixel + 3] * person);
    });
    writePng(outputPath, photo);

    const { backend, threads } = model.placement;
    console.log(
      `Saved ${outputPath}. The model ran on ${backend}, ${threads} thread(s), in ${milliseconds.toFixed(1)} ms.`,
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
