// A real classifier, from a photo's file to its label.
import { expect, test } from "@jest/globals";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { classify } from "tensorlane/vision";
import { launchChromium } from "../support/browser.js";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { withModel } from "../support/expectations.js";
import { usePages } from "../support/pages.js";

const BIRDS = corpusModel("mobilenet_v2_inat_bird_quant");
const SIDE = 224;
const MACAW = { index: 923, label: expect.stringMatching(/^Ara macao/) };

const { readTensors } = await importChecker();
const [{ data: rgb }] = Object.values(await readTensors(BIRDS.cases[0].steps[0].inputs, readCorpusFile));

/** RGBA, where `from` gives the macaw's column and row for each pixel. */
function redraw(width, height, from) {
  const data = Buffer.alloc(4 * width * height, 255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [x, y] = from(pixel % width, Math.floor(pixel / width)).map(Math.floor);
    data.set(rgb.subarray(3 * (y * SIDE + x), 3 * (y * SIDE + x + 1)), 4 * pixel);
  }
  return { data, width, height };
}

/** TIFF data with one entry, the orientation 6: turn it clockwise. */
const EXIF = Buffer.from(
  "ffe10022457869660000" + "4d4d002a00000008" + "0001011200030000000100060000" + "00000000",
  "hex",
);
const sideways = jpeg.encode(
  redraw(2 * SIDE, 3 * SIDE, (x, y) => [SIDE - 1 - Math.floor(y / 3), x / 2]),
  90,
).data;

const FILES = {
  "a PNG": PNG.sync.write(redraw(SIDE, SIDE, (x, y) => [x, y])),
  "a larger JPEG that is stored sideways": Buffer.concat([sideways.subarray(0, 2), EXIF, sideways.subarray(2)]),
};

const open = usePages(launchChromium);

test.each(Object.entries(FILES))("the macaw is named from %s, in Node", async (_name, file) => {
  const classes = await withModel(BIRDS.path, { threads: 1 }, (model) => classify(model, file));
  expect(classes).toHaveLength(5);
  expect(classes[0]).toMatchObject(MACAW);
  expect(classes[0].score).toBeGreaterThan(0.5);
});

test.each(Object.entries(FILES))("the macaw is named from %s, in Chromium", async (_name, file) => {
  const { page } = await open({ routes: { "/photo": file } });
  const classes = await page.evaluate(async (url) => {
    const [{ loadModel }, { classify }] = await Promise.all([import("tensorlane"), import("tensorlane/vision")]);
    return classify(await loadModel(url, { threads: 1 }), await (await fetch("/photo")).blob(), { top: 1 });
  }, BIRDS.url);
  expect(classes).toMatchObject([MACAW]);
});
