// Parts of an image, at any angle. The expected pixels are Pillow's, from draw_regions.py.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import { decodeImage, imageToTensor } from "tensorlane/vision";
import { failure } from "../support/expectations.js";
import { imageNamed, LARGE_IMAGES, largestDifference } from "../support/images.js";

const { image, cases } = JSON.parse(gunzipSync(readFileSync(new URL("../support/regions.json.gz", import.meta.url))));
const RGB = { ...image, data: Uint8Array.from(image.data) };
const RGBA = {
  ...image,
  data: Uint8Array.from({ length: (4 * image.data.length) / 3 }, (_item, at) =>
    at % 4 === 3 ? 255 : image.data[3 * (at >> 2) + (at % 4)],
  ),
};

const floatsOf = (source, shape, options) =>
  imageToTensor(source, { dtype: "float32", shape }, { range: [0, 255], layout: "nhwc", ...options });

describe.each([
  ["RGB", RGB],
  ["RGBA", RGBA],
])("from %s", (_format, source) => {
  test.each(cases)("$name is Pillow's", async ({ options, shape, values, tolerance }) => {
    expect(largestDifference((await floatsOf(source, shape, options)).data, values)).toBeLessThan(tolerance);
  });
});

test.each(cases)(
  "$name is the same with its channels first",
  async ({ options, shape: [height, width], values, tolerance }) => {
    const { data } = await floatsOf(RGBA, [3, height, width], { ...options, layout: "nchw" });
    const interleaved = values.map((_value, at) => data[(at % 3) * width * height + Math.floor(at / 3)]);
    expect(largestDifference(interleaved, values)).toBeLessThan(tolerance);
  },
);

test.each([
  { fit: "cover" },
  { region: { x: 20, y: 6, width: 24, height: 30 } },
  { region: { x: 20, y: 6, width: 24, height: 30 }, fit: "letterbox" },
  { region: { x: 15.5, y: 9, width: 30, height: 20, angle: 0.7 } },
  { region: { x: 15.5, y: 9, width: 30, height: 20, angle: -2 }, fit: "cover" },
])("the transform of %j leads from a dot in the tensor back to the image", async (options) => {
  const dot = { data: new Uint8Array(3 * 60 * 40), width: 60, height: 40 };
  dot.data.fill(255, 3 * (17 * 60 + 33), 3 * (17 * 60 + 34));
  const { data, transform } = await floatsOf(dot, [160, 120, 1], options);
  const mean = (coordinate) =>
    data.reduce((sum, level, at) => sum + level * (coordinate(at) + 0.5), 0) / data.reduce((sum, level) => sum + level);
  const { scaleX, scaleY, offsetX, offsetY, angle = 0 } = transform;
  const [u, v] = [(mean((at) => at % 120) - offsetX) / scaleX, (mean((at) => Math.floor(at / 120)) - offsetY) / scaleY];
  expect(u * Math.cos(angle) - v * Math.sin(angle)).toBeCloseTo(33.5, 1);
  expect(u * Math.sin(angle) + v * Math.cos(angle)).toBeCloseTo(17.5, 1);
});

test("a region that takes a part of a pixel gives it that much weight", async () => {
  const greys = { data: Uint8Array.of(0, 0, 0, 100, 100, 100, 200, 200, 200), width: 3, height: 1 };
  // The filter's weights at the two centres are 1.25 and 0.75, and half of the second pixel is in the region.
  const [level] = (await floatsOf(greys, [1, 1, 1], { region: { x: 0, y: 0, width: 1.5, height: 1 } })).data;
  expect(level).toBeCloseTo((100 * 0.375) / 1.625, 3);
});

test.each(["JPEG, an eighth", "PNG, a third"])("%s has its edge in place in a region that crosses it", async (name) => {
  const { file } = LARGE_IMAGES.find((each) => each.name === name);
  const whole = await decodeImage(file);
  for (const angle of [0, Math.PI / 2]) {
    for (const x of [-41, -46, whole.width - 157]) {
      const options = { region: { x, y: 0, width: 200, height: 200, angle } };
      const [found, expected] = await Promise.all([file, whole].map((each) => floatsOf(each, [8, 8, 3], options)));
      expect(largestDifference(found.data, expected.data)).toBeLessThan(2);
    }
  }
});

test("a free size is the region's", async () => {
  const { shape } = await floatsOf(RGB, [-1, -1, 3], { region: { x: 1, y: 2, width: 6.4, height: 0.2 } });
  expect(shape).toEqual([1, 6, 3]);
});

test("a turned region keeps hidden colours out of their neighbours", async () => {
  const halfHidden = { data: Uint8Array.of(200, 100, 0, 255, 0, 255, 0, 0), width: 2, height: 1 };
  const region = { x: 0.75, y: 0.25, width: 0.5, height: 0.5, angle: 1 };
  expect([...(await floatsOf(halfHidden, [1, 1, 3], { region, background: 0 })).data]).toEqual([100, 50, 0]);
  expect([...(await floatsOf(halfHidden, [1, 1, 4], { region })).data]).toEqual([200, 100, 0, 127.5]);
});

test.each([
  [1, 32_767],
  [32_767, 1],
])("a line of %d x %d pixels shrinks to its mean", async (width, height) => {
  const data = new Uint8Array(3 * 32_767).fill(255, 0, 3 * 16_384);
  const [level] = (await floatsOf({ data, width, height }, [1, 1, 1])).data;
  expect(level).toBeCloseTo(127.5, 1);
});

test.each([
  [{ x: 0, y: 0, width: 0, height: 5 }, "invalid-option"],
  [{ x: NaN, y: 0, width: 5, height: 5 }, "invalid-option"],
  [{ left: 0, top: 0, width: 5, height: 5 }, "invalid-option"],
  [{ x: 0, y: 0, width: 5, height: 5, angle: "90deg" }, "invalid-option"],
  [{ x: 0, y: 0, width: 1e5, height: 1e5 }, "limit-exceeded"],
])("the region %j is refused", async (region, code) => {
  expect(await failure(code, () => floatsOf(RGB, [8, 8, 3], { region }))).toMatch(/region/);
});

describe("decodeImage", () => {
  test("gives RGBA at the image's own size", async () => {
    expect(await decodeImage(RGB, { maxSize: 43 })).toEqual({ ...image, data: Uint8ClampedArray.from(RGBA.data) });
  });

  test("turns a file upright, and shrinks it in proportion", async () => {
    const { file, width, height, rgb, tolerance } = imageNamed("JPEG, orientation 6");
    const whole = await decodeImage(file);
    expect(whole).toMatchObject({ width, height });
    const colours = whole.data.filter((_level, at) => at % 4 < 3);
    expect(largestDifference(colours, rgb)).toBeLessThanOrEqual(tolerance);
    const small = await decodeImage(file, { maxSize: 10 });
    expect([small.width, small.height, small.data.length]).toEqual(width > height ? [10, 6, 240] : [6, 10, 240]);
  });

  test("keeps transparency", async () => {
    const veil = { data: Uint8ClampedArray.of(100, 0, 255, 51, 7, 200, 31, 1), width: 2, height: 1 };
    expect(await decodeImage(veil)).toEqual(veil);
  });

  test("names a mistake, and can be aborted", async () => {
    expect(await failure("invalid-option", () => decodeImage(RGB, { maxSize: 0 }))).toMatch(/maxSize/);
    await expect(decodeImage(RGB, { signal: AbortSignal.abort("not wanted") })).rejects.toBe("not wanted");
  });
});
