// Prints the MiB that decoding takes, for tests/node/vision-files.test.js. It needs --expose-gc.
import { setTimeout } from "node:timers/promises";
import { imageToTensor } from "tensorlane/vision";
import { LARGE_IMAGES, PORTABLE_IMAGES } from "../images.js";

const SMALL = { dtype: "uint8", shape: [128, 128, 3] };
const { file: photo } = LARGE_IMAGES.find(({ name }) => name === "JPEG, an eighth");

/** This counts wasm memories and array buffers. */
const used = () => process.memoryUsage().external / 2 ** 20;

/** They are freed on another thread. */
async function settled() {
  for (let round = 0; round < 3; round++) {
    await setTimeout(30);
    globalThis.gc();
  }
  return used();
}

async function decodeAll(rounds) {
  const files = PORTABLE_IMAGES.filter(({ name }) => !/table|CMYK profile/.test(name)).map(({ file }) => file);
  for (let round = 0; round < rounds; round++) for (const file of files) await imageToTensor(file, SMALL);
  return settled();
}

const idle = await decodeAll(2);
await imageToTensor(photo, SMALL);
const reduced = used() - idle;
const level = await decodeAll(2);
const growth = (await decodeAll(10)) - level;
// Nothing shrinks along one axis, so nothing is reduced.
await imageToTensor(photo, { dtype: "uint8", shape: [-1, 8, 3] });
console.log(JSON.stringify({ reduced, whole: used() - idle, afterWhole: (await settled()) - idle, growth }));
