// Video frames are read from their planes, in the model's worker if it has one.
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { watchResident } from "../bench/resident.js";
import { launchChromium } from "../support/browser.js";
import { imageNamed } from "../support/images.js";
import { startServer } from "../support/server.js";
import { elementwise, Op, writeModel } from "../support/tflite.js";

const browsers = [];
let page, server, otherOrigin;
beforeAll(async () => {
  const channels = writeModel(elementwise(Op.RELU, ["x"], { shape: [1, 1, 1, 3] }));
  server = await startServer({ isolated: false, routes: { "/channels": channels } });
  otherOrigin = await startServer({ isolated: false, routes: { "/photo.png": imageNamed("PNG, RGB").file } });
  page = await openAlone();
});
afterAll(() => Promise.all([...browsers, server, otherOrigin].map((each) => each?.close())));

/** A page has its own browser, or `watchResident` could take another page's process for its. */
async function openAlone() {
  browsers.push(await launchChromium(["--js-flags=--expose-gc"]));
  return browsers.at(-1).open(server.url);
}

const inPage = (name, ...args) =>
  page.evaluate(async ([name, args]) => (await import("/tests/support/frames-page.js"))[name](...args), [name, args]);

const space = (matrix, fullRange, primaries = "bt709") => ({ matrix, fullRange, primaries, transfer: "bt709" });

// Chromium converts YUV in fixed point, with one factor cut from 2.11 to 2.
const YUV_LEVELS = 4;

test.each([
  ...["I420", "NV12"].flatMap((format) => [
    { format },
    { format, width: 64, height: 32, colorSpace: space("smpte170m", false, "smpte170m") },
    { format, colorSpace: space("bt709", true) },
    { format, colorSpace: space("bt470bg", true) },
    { format, colorSpace: {} },
    { format, visibleRect: { x: 6, y: 2, width: 24, height: 20 } },
  ]),
  ...[0, 90, 180, 270].flatMap((rotation) => [false, true].map((flip) => ({ rotation, flip }))),
])("a frame of %j is read from its planes, as the browser draws it", async (description) => {
  const { difference, usesCanvas } = await inPage("compareWithCanvas", description);
  expect(usesCanvas).toBe(false);
  expect(difference).toBeLessThanOrEqual(YUV_LEVELS);
});

test.each(["RGBA", "RGBX", "BGRA", "BGRX"])("a frame of %s is read from its planes too", async (format) => {
  expect(await inPage("compareWithCanvas", { format })).toEqual({ difference: 0, usesCanvas: false });
});

test.each([
  { format: "I444" },
  { colorSpace: space("bt2020-ncl", false, "bt2020") },
  { colorSpace: space("smpte170m", true, null) },
])("a frame of %j is left to the browser", async (description) => {
  const { difference, usesCanvas } = await inPage("compareWithCanvas", description);
  expect(usesCanvas).toBe(true);
  expect(difference).toBeLessThanOrEqual(YUV_LEVELS);
});

// These are the 75% colour bars of each standard.
test.each([
  ["bt709", [168, 44, 136], [191, 191, 0]],
  ["bt709", [28, 212, 120], [0, 0, 191]],
  ["smpte170m", [65, 100, 212], [191, 0, 0]],
  ["smpte170m", [131, 156, 44], [0, 191, 191]],
])("in %s, %j is %j", async (matrix, values, colour) => {
  const found = await inPage("colourOf", values, space(matrix, false));
  found.forEach((level, channel) => expect(Math.abs(level - colour[channel])).toBeLessThanOrEqual(1));
});

test("a worker reads every source as the page does, and no frame is left open", async () => {
  const here = await inPage("classifyAll", "/channels", false);
  expect(here).toMatchObject({ reads: 3, failures: ["not wanted", "disposed"], open: 0 });
  expect(server.requests).not.toContain("/dist/browser.images.js");
  expect(await inPage("classifyAll", "/channels", true)).toEqual({ ...here, reads: 0 });
  expect(server.requests).toContain("/dist/browser.images.js");
});

test.each([false, true])("a canvas that another origin has tainted is named, with worker: %s", async (worker) => {
  expect(await inPage("classifyTainted", "/channels", `${otherOrigin.url}/photo.png`, worker)).toEqual({
    code: "invalid-input",
    message: expect.stringMatching(/another origin.*CORS/),
  });
});

test.each([false, true])("10,000 frames leave memory level, with worker: %s", async (worker) => {
  const own = await openAlone();
  const play = (count) =>
    own.evaluate(
      async (args) => (await import("/tests/support/frames-page.js")).play(...args),
      ["/channels", worker, count],
    );
  const resident = await watchResident(own, () => play(2000));
  const collected = async () => {
    for (const each of own.workers())
      await each.evaluate(() => globalThis.gc({ type: "major", flavor: "last-resort" }));
    return resident();
  };
  const before = await collected();
  await play(10_000);
  const after = await collected();
  await own.close();
  // The frames have 170 MB in all.
  expect(after.own - before.own).toBeLessThan(20e6);
});
