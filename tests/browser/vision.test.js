import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { BROWSER_IMAGES, imageNamed, largestDifference, PORTABLE_IMAGES, RESIZED } from "../support/images.js";
import { startServer } from "../support/server.js";

const PHOTO = imageNamed("PNG, RGB");
const WORKER = `
  import { imageToTensor } from "/dist/browser.vision.js";
  onmessage = ({ data }) => imageToTensor(...data).then(postMessage, ({ message }) => postMessage(message));`;

let browser, page, server, otherOrigin;
beforeAll(async () => {
  server = await startServer({ isolated: false, routes: { "/worker.js": WORKER } });
  otherOrigin = await startServer({ isolated: false, routes: { "/photo.png": PHOTO.file } });
  browser = await launchChromium();
  page = await browser.open(server.url);
});
afterAll(() => Promise.all([browser, server, otherOrigin].map((each) => each?.close())));

/** Makes the file into a source of vision-page.js, and gives its tensor or the error. */
const convert = (source, file, ...rest) =>
  page.evaluate(
    async (args) => (await import("/tests/support/vision-page.js")).convert(...args),
    [source, [...file], ...rest],
  );

async function expectShows(source, { file, width, height, rgb, tolerance }, slack = 0) {
  const { data, ...rest } = await convert(source, file);
  expect(rest).toEqual({ shape: [height, width, 3] });
  expect(largestDifference(data, rgb)).toBeLessThanOrEqual(tolerance + slack);
}

test.each([...PORTABLE_IMAGES, ...BROWSER_IMAGES])("$name gives what Pillow shows", (image) =>
  expectShows("a Blob", image),
);

describe.each(["PNG, RGBA", "JPEG, orientation 6", "PNG, Display P3 beyond sRGB", "JPEG, Display P3"])("%s", (name) => {
  test.each([
    "bytes",
    "a File",
    "an img",
    "an img that is shown smaller",
    "an img of another frame",
    "a canvas",
    "an OffscreenCanvas",
    "an ImageBitmap",
    "an ImageData",
    "a VideoFrame",
    "a VideoFrame that is stored sideways",
  ])("is read from %s", (source) => expectShows(source, imageNamed(name), 1));
});

// A frame has no name for these colour spaces.
describe.each(["JPEG, Adobe RGB", "PNG, a grey profile"])("%s", (name) => {
  test.each(["an ImageBitmap", "a VideoFrame of a bitmap"])("is converted to sRGB from %s", (source) =>
    expectShows(source, imageNamed(name), 1),
  );
});

test.each(["a canvas in Display P3", "an ImageData in Display P3"])("%s is converted to sRGB", (source) =>
  expectShows(source, imageNamed("PNG, Display P3 beyond sRGB")),
);

test.each([1, 2, 3, 4, 5, 6, 7, 8])("an img with the orientation %d is upright", (orientation) =>
  expectShows("an img", imageNamed(`JPEG, orientation ${orientation}`)),
);

// A stream may be converted to YUV on its way.
test("a video gives its current frame", () => expectShows("a video", PHOTO, 10));

test("a VideoFrame gives only its visible part", async () => {
  const { data, shape } = await convert("the top row of a VideoFrame", PHOTO.file);
  expect(shape).toEqual([1, PHOTO.width, 3]);
  expect(data).toEqual([...PHOTO.rgb.subarray(0, 3 * PHOTO.width)]);
});

test("resizing is Pillow's, not the browser's", async () => {
  const { width, height, values } = RESIZED.results[1];
  const info = { dtype: "float32", shape: [1, height, width, 3] };
  const { data } = await convert("a canvas", RESIZED.file, info, { range: [0, 255] });
  expect(largestDifference(data, values)).toBeLessThan(0.002);
});

test("it works in a worker", async () => {
  const data = await page.evaluate(
    async (file) => (await import("/tests/support/vision-page.js")).convertInWorker("/worker.js", file),
    [...PHOTO.file],
  );
  expect(data).toEqual([...PHOTO.rgb]);
});

describe("an error says what is wrong with", () => {
  const invalid = (problem) => ({ code: "invalid-input", message: expect.stringMatching(problem) });

  test.each([
    ["an img that is loading", /has not loaded.*decode\(\)/],
    ["a video without a frame", /no frame yet.*play\(\)/],
    ["a video that has loaded, but does not play", /no frame yet.*play\(\)/],
    ["a closed ImageBitmap", /is closed/],
    ["a closed VideoFrame", /is closed/],
    ["an empty canvas", /0 x 21 pixels/],
    ["a div", /an img, a canvas.*not an? HTMLDivElement/],
    ["a URL", /not fetched/],
  ])("%s", async (source, problem) => {
    expect(await convert(source, PHOTO.file)).toEqual(invalid(problem));
  });

  test.each([
    ["text", /photo\.jpg cannot be decoded/],
    ["<!doctype html>", /photo\.jpg is an HTML page/],
    ['<svg xmlns="http://www.w3.org/2000/svg"/>', /as SVG/],
  ])("a file that holds %j", async (text, problem) => {
    expect(await convert("a File", Buffer.from(text))).toEqual(invalid(problem));
  });

  test.each(["JPEG", "JPEG, progressive", "PNG, RGB"])("a %s that is cut off", async (name) => {
    const { file } = imageNamed(name);
    expect(await convert("a Blob", file.subarray(0, -30))).toEqual(invalid(/cannot be decoded as/));
  });

  test("an img from another origin, which spoils no later one", async () => {
    const url = Buffer.from(`${otherOrigin.url}/photo.png`);
    expect(await convert("an img from the URL in the file", url)).toEqual(invalid(/another origin.*CORS/));
    await expectShows("an img", PHOTO);
  });
});
