// From pixels to a tensor, and from scores to classes. The expected numbers are worked out by hand, or are Pillow's.
import { describe, expect, test } from "@jest/globals";
import { classify, imageToTensor } from "tensorlane/vision";
import { withFiles } from "../support/archive.js";
import { failure, withModel } from "../support/expectations.js";
import { largestDifference, RESIZED } from "../support/images.js";
import { elementwise, modelMetadata, NEGATE, Op, SUM, writeModel } from "../support/tflite.js";

/** Rows of [red, green, blue, alpha = 255]. */
const image = (...rows) => ({
  data: Uint8Array.from(rows.flat().flatMap(([red, green, blue, alpha = 255]) => [red, green, blue, alpha])),
  width: rows[0].length,
  height: rows.length,
});
const greys = (...rows) => image(...rows.map((row) => row.map((level) => [level, level, level])));
const bytes = (...shape) => ({ dtype: "uint8", shape });
const floats = (...shape) => ({ dtype: "float32", shape });
const valuesOf = async (...args) => [...(await imageToTensor(...args)).data];
const near = (values) => values.map((value) => expect.closeTo(value, 4));

const PIXEL = image([[0, 51, 255]]);
const PAIR = image([
  [1, 2, 3],
  [4, 5, 6],
]);

describe("layout", () => {
  test.each([
    [[1, 1, 2, 3], "nhwc", [1, 1, 2, 3], [1, 2, 3, 4, 5, 6]],
    [[1, 3, 1, 2], undefined, [1, 3, 1, 2], [1, 4, 2, 5, 3, 6]],
    [[3, 1, 2], "nchw", [3, 1, 2], [1, 4, 2, 5, 3, 6]],
    [[-1, -1, -1, 3], undefined, [1, 1, 2, 3], [1, 2, 3, 4, 5, 6]],
    [[-1, 3, -1, -1], undefined, [1, 3, 1, 2], [1, 4, 2, 5, 3, 6]],
    [[1, -1, -1, -1], "nhwc", [1, 1, 2, 3], [1, 2, 3, 4, 5, 6]],
    [[1, -1, -1, 4], undefined, [1, 1, 2, 4], [1, 2, 3, 255, 4, 5, 6, 255]],
  ])("%j, as %s", async (pattern, layout, shape, values) => {
    expect(await imageToTensor(PAIR, bytes(...pattern), { layout })).toEqual({
      dtype: "uint8",
      shape,
      data: Uint8Array.from(values),
      transform: { scaleX: 1, scaleY: 1, offsetX: 0, offsetY: 0 },
    });
  });

  test.each([[[1, 2, 2, 1]], [[1, 1, 2, 2]], [[1, 2, 2]], [[-1, 2, 2]]])("%j is grey, by BT.601", async (shape) => {
    const colours = image(
      [
        [255, 0, 0],
        [0, 255, 0],
      ],
      [
        [0, 0, 255],
        [255, 255, 255],
      ],
    );
    expect(await valuesOf(colours, bytes(...shape))).toEqual([76, 150, 29, 255]);
  });
});

describe("resizing", () => {
  test.each(RESIZED.results)("to $width x $height is Pillow's bilinear", async ({ width, height, values }) => {
    const found = await valuesOf(RESIZED.file, floats(height, width, 3), { range: [0, 255], layout: "nhwc" });
    expect(largestDifference(found, values)).toBeLessThan(0.002);
  });

  test("a stretch has a scale for each axis", async () => {
    const { data, transform } = await imageToTensor(greys([0, 100]), bytes(2, 4, 1));
    expect([...data]).toEqual([0, 25, 75, 100, 0, 25, 75, 100]);
    expect(transform).toEqual({ scaleX: 2, scaleY: 2, offsetX: 0, offsetY: 0 });
    expect((await imageToTensor(PAIR, bytes(5, 1, 3))).transform).toMatchObject({ scaleX: 0.5, scaleY: 5 });
  });

  test("a letterbox centres a wide image between black bars, which are normalized too", async () => {
    const options = { fit: "letterbox", range: [-1, 1] };
    const { data, transform } = await imageToTensor(greys([255, 255]), floats(1, 5, 4, 1), options);
    expect([...data]).toEqual(near([-1, 1, 1, -1, -1].flatMap((value) => Array(4).fill(value))));
    expect(transform).toEqual({ scaleX: 2, scaleY: 2, offsetX: 0, offsetY: 1 });
  });

  test("a letterbox centres a tall image between bars of the background", async () => {
    const options = { fit: "letterbox", background: [7, 8, 9], layout: "nchw" };
    const { data, transform } = await imageToTensor(greys([50], [60]), bytes(3, 2, 3), options);
    expect([...data]).toEqual([7, 8, 9].flatMap((bar) => [bar, 50, bar, bar, 60, bar]));
    expect(transform).toEqual({ scaleX: 1, scaleY: 1, offsetX: 1, offsetY: 0 });
  });

  test("a letterbox keeps a pixel of the thinnest image", async () => {
    const line = greys(Array(100).fill(9));
    expect(await valuesOf(line, bytes(2, 2, 1), { fit: "letterbox" })).toEqual([9, 9, 0, 0]);
  });
});

describe("transparency", () => {
  const halfHidden = image([
    [200, 100, 0, 255],
    [0, 255, 0, 0],
  ]);

  test("shows white, or the background", async () => {
    const veil = image([[100, 0, 255, 51]]);
    expect(await valuesOf(veil, bytes(-1, -1, 3))).toEqual([224, 204, 255]);
    expect(await valuesOf(veil, bytes(-1, -1, 3), { background: 0 })).toEqual([20, 0, 51]);
  });

  test("keeps hidden colours out of their neighbours", async () => {
    const options = { layout: "nhwc", background: 0 };
    expect(await valuesOf(halfHidden, bytes(1, 1, 3), options)).toEqual([100, 50, 0]);
    expect(await valuesOf(halfHidden, bytes(1, 1, 4), options)).toEqual([200, 100, 0, 128]);
  });
});

describe("the numbers for the pixel 0, 51, 255", () => {
  const quantized = (scale, zeroPoint) => ({ quantization: { scales: [scale], zeroPoints: [zeroPoint], axis: 0 } });
  const centred = { normalization: { mean: [127.5], std: [127.5] } };
  const IMAGENET = { mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375] };
  const infoOf = (dtype, rest) => ({ name: "x", dtype, shape: [1, -1, -1, 3], ...rest });

  test.each([
    ["a range", "float32", {}, { range: [0, 1] }, [0, 0.2, 1]],
    ["a falling range", "float32", {}, { range: [1, -1] }, [1, 0.6, -1]],
    ["one mean and std", "float32", {}, { mean: 1, std: 2 }, [-0.5, 25, 127]],
    ["those of each channel", "float32", {}, { mean: [10, 1, 55], std: [5, 10, 100] }, [-2, 5, 2]],
    ["the model's own", "float32", centred, {}, [-1, -0.6, 1]],
    ["an option over the model's own", "float32", centred, { range: [0, 255] }, [0, 51, 255]],
    ["plain pixels", "uint8", {}, {}, [0, 51, 255]],
    ["plain pixels", "int32", centred, { range: [0, 255] }, [0, 51, 255]],
    ["no normalization", "uint8", quantized(1 / 128, 128), {}, [0, 51, 255]],
    ["no normalization", "int8", quantized(1 / 255, -128), {}, [-128, -77, 127]],
    ["a quantization of 0 to 255", "int8", quantized(1, -128), {}, [-128, -77, 127]],
    ["a quantization of -1 to 1", "int8", quantized(1 / 127.5, -1), {}, [-128, -77, 127]],
    ["a quantization of 0 to 1", "uint8", quantized(1 / 256, 0), {}, [0, 51, 255]],
    [
      "the model's own, over the quantization",
      "int8",
      { ...quantized(1 / 255, -128), ...centred },
      {},
      [-128, -128, 127],
    ],
    ["a range, for a symmetric quantization", "int8", quantized(1 / 127, 0), { range: [0, 1] }, [0, 25, 127]],
    ["ImageNet's", "int8", quantized(0.01863, -14), IMAGENET, [-128, -75, 127]],
    ["the model's own, saturating", "uint8", { ...quantized(1 / 200, 100), ...centred }, {}, [0, 0, 255]],
    ["a range", "int8", quantized(0.01, -3), { range: [-1, 1] }, [-103, -63, 97]],
    ["a range", "int16", quantized(0.001, 0), { range: [-1, 1] }, [-1000, -600, 1000]],
  ])("with %s, in %s", async (_name, dtype, rest, options, expected) => {
    const { data } = await imageToTensor(PIXEL, infoOf(dtype, rest), options);
    expect(data.constructor.name.toLowerCase()).toBe(`${dtype}array`);
    expect([...data]).toEqual(near(expected));
  });

  test("follow each channel when those come first", async () => {
    const options = { mean: [1, 2, 3], std: [1, 3, 0.5] };
    expect(await valuesOf(PAIR, floats(1, 3, 1, 2), options)).toEqual(near([0, 3, 0, 1, 0, 6]));
  });

  test.each([
    ["float32", {}, {}, /"x" is float32.*does not say how to normalize.*Pass range/],
    ["int16", quantized(0.001, 0), {}, /does not say how to normalize/],
    ["uint16", quantized(1 / 255, 0), {}, /does not say how to normalize/],
    ["int8", quantized(0.01863, -14), {}, /for numbers from -2.124 to 2.627, and .*Pass range/],
    ["uint8", quantized(0.01863, 114), {}, /for numbers from -2.124 to 2.627, and .*Pass range/],
    ["int8", quantized(0.9 / 255, -128), {}, /for numbers from 0 to 0.9, and/],
    ["int8", quantized(1 / 127.5, 0), {}, /does not say how to normalize/],
    ["int8", { quantization: { scales: [1, 1, 2], zeroPoints: [-128, -128, -128], axis: 3 } }, {}, /Pass range/],
    ["float32", { normalization: { mean: [0], std: [0] } }, {}, /model's own mean \[0\] and std \[0\]/],
    ["float32", {}, { mean: [1, 2, 3, 4], std: 1 }, /do not suit its 3 channel/],
    ["uint8", {}, { range: [0, 1] }, /not quantized/],
  ])("are not guessed for %s with %j and %j", async (dtype, rest, options, problem) => {
    expect(await failure("invalid-option", () => imageToTensor(PIXEL, infoOf(dtype, rest), options))).toMatch(problem);
  });
});

test("raw pixels and options are read before the call returns, and left as they are", async () => {
  const [source, options] = [greys([9]), { background: [1, 2, 3] }];
  const fromPixels = valuesOf(source, bytes(-1, -1, 3));
  expect([...source.data]).toEqual([9, 9, 9, 255]);
  source.data.fill(0);
  const fromFile = imageToTensor(
    new Blob([RESIZED.file]),
    bytes(8, 8, 3),
    Object.assign(options, { fit: "letterbox" }),
  );
  options.fit = "stretch";
  expect(await fromPixels).toEqual([9, 9, 9]);
  expect((await fromFile).transform.offsetY).toBe(1);
});

describe("a mistake", () => {
  const RGB = bytes(1, 8, 8, 3);

  test.each([
    [undefined, /must be a Blob.*not undefined/],
    [Promise.resolve(PAIR), /not a Promise/],
    [new Float32Array(4), /not a Float32Array/],
    [new Uint8ClampedArray(4), /\{ data, width, height \}.*not a Uint8ClampedArray/],
    [{ ...PAIR, data: new Uint8Array(7) }, /2 x 1 pixels has 8 bytes as RGBA or 6 as RGB, not 7/],
    [{ ...PAIR, data: [...PAIR.data] }, /not an Array/],
    [{ ...PAIR, colorSpace: "rec2100-pq" }, /"srgb" or, for RGBA, "display-p3", not "rec2100-pq"/],
    [{ data: PAIR.data }, /whole numbers, not undefined/],
    [{ data: new Uint8Array(0), width: 0, height: 5 }, /empty/],
  ])("in the image is named (%#)", async (source, problem) => {
    expect(await failure("invalid-input", () => imageToTensor(source, RGB))).toMatch(problem);
  });

  test.each([
    [undefined, "invalid-input", /one of a model's inputs/],
    [[RGB], "invalid-input", /not an Array/],
    [{ dtype: "uint8", shape: null }, "invalid-input", /shape is unknown/],
    [bytes(1, 784), "invalid-input", /3 or 4 axes/],
    [bytes(2, 8, 8, 3), "invalid-input", /batch of 1/],
    [bytes(1, 8, 8, 2), "invalid-input", /1, 3 or 4 channels/],
    [bytes(1, 0, 8, 3), "invalid-input", /empty/],
    [{ ...RGB, dtype: "string" }, "invalid-input", /an image can be float32/],
    [bytes(1, 3, 8, 3), "invalid-option", /Pass layout/],
    [bytes(1, 9000, 9000, 3), "limit-exceeded", /9000 x 9000/],
  ])("in the input %j is named", async (info, code, problem) => {
    expect(await failure(code, () => imageToTensor(PAIR, info))).toMatch(problem);
  });

  test.each([
    [null, /must be an object/],
    [{ ranges: [0, 1] }, /no option "ranges"/],
    [{ range: [1, 1] }, /two different numbers.*not \[1, 1\]/],
    [{ range: [0, 1], mean: 0, std: 1 }, /not both/],
    [{ mean: 0 }, /go together/],
    [{ mean: 0, std: [1, 0, 1] }, /other than 0/],
    [{ fit: "contain" }, /"stretch", "letterbox", "cover"/],
    [{ background: "white" }, /0 to 255/],
    [{ layout: "nchw" }, /does not have 1, 3 or 4 channels/],
  ])("in the options %j is named", async (options, problem) => {
    expect(await failure("invalid-option", () => imageToTensor(PAIR, RGB, options))).toMatch(problem);
  });
});

describe("classify", () => {
  /** Its scores are the three channels of an image's average colour. */
  const channels = (tensor) => elementwise(Op.RELU, ["x"], { shape: [1, 1, 1, 3], ...tensor });
  const metadata = modelMetadata("Colours", { name: "image", mean: [0], std: [255] }, { labels: "labels.txt" });
  const LABELLED = withFiles(writeModel({ ...channels(), metadata }), [["labels.txt", "red\ngreen\nblue\n"]]);
  const run = (file, options, source = PIXEL) =>
    withModel(file, { threads: 1 }, (model) => classify(model, source, { layout: "nhwc", ...options }));

  test("ranks the classes, with the model's own labels and normalization", async () => {
    expect(await run(LABELLED)).toEqual([
      { index: 2, label: "blue", score: 1 },
      { index: 1, label: "green", score: expect.closeTo(0.2) },
      { index: 0, label: "red", score: 0 },
    ]);
    expect(await run(LABELLED, { top: 1, labels: ["r", "g", "b"] })).toEqual([{ index: 2, label: "b", score: 1 }]);
  });

  test("dequantizes, keeps the order of ties, and makes up no label", async () => {
    const file = writeModel(channels({ dtype: "uint8", scale: 0.5 }));
    expect(await run(file, { top: 2, range: [0, 127.5] }, image([[10, 4, 10]]))).toStrictEqual([
      { index: 0, score: 5 },
      { index: 2, score: 5 },
    ]);
  });

  test("runs the signature and reads the output that are named", async () => {
    const { tensors, operators } = channels();
    const both = {
      signature: "both",
      tensors: [...tensors, { name: "negated", shape: [1, 1, 1, 3] }],
      inputs: [0],
      outputs: [1, 2],
      operators: [...operators, { op: Op.NEG, inputs: [0], outputs: [2] }],
    };
    const file = writeModel({ ...elementwise(Op.NEG, ["x"]), signature: "other" }, both);
    const options = { signature: "both", range: [1, 2], top: 1 };
    expect(await run(file, { ...options, output: "negated" })).toEqual([{ index: 0, score: -1 }]);
    expect(await failure("invalid-option", () => run(file, options))).toMatch(/"output" must name.*"y", "negated"/);
    expect(await failure("invalid-option", () => run(file, { signature: "x" }))).toMatch(/has "other", "both"/);
  });

  test("refuses what it cannot classify with", async () => {
    const map = writeModel(channels({ shape: [1, 2, 2, 3] }));
    expect(await failure("invalid-input", () => run(map, { range: [0, 1] }))).toMatch(/not a list of scores/);
    expect(await failure("invalid-input", () => run(SUM))).toMatch(/one image, but it takes "a", "b"/);
    expect(await failure("invalid-input", () => run(NEGATE))).toMatch(/3 or 4 axes/);
    expect(await failure("invalid-input", () => classify(Promise.resolve(), PIXEL))).toMatch(/model, not a Promise/);
    expect(await failure("invalid-option", () => run(writeModel(channels())))).toMatch(/how to normalize/);
    expect(await failure("invalid-option", () => run(LABELLED, { labels: ["a"] }))).toMatch(/1 labels for 3/);
    expect(await failure("invalid-option", () => run(LABELLED, { top: 0 }))).toMatch(/from 1 up/);
  });

  test("refuses a model's own labels if they are too few, unless others are given", async () => {
    const file = withFiles(writeModel({ ...channels(), metadata }), [["labels.txt", "green\nblue\n"]]);
    expect(await failure("invalid-option", () => run(file))).toMatch(/model has 2 labels for 3 classes/);
    expect(await run(file, { top: 1, labels: ["r", "g", "b"] })).toMatchObject([{ label: "b" }]);
  });

  test("does not take a batch for classes", async () => {
    const reshaped = (...shape) => {
      const tensors = [
        { name: "x", shape: [1, 1, 1, 3] },
        { name: "shape", dtype: "int32", shape: [shape.length], data: Int32Array.from(shape) },
        { name: "y", shape },
      ];
      const operators = [{ op: Op.RESHAPE, inputs: [0, 1], outputs: [2] }];
      return run(writeModel({ tensors, inputs: [0], outputs: [2], operators }), { range: [0, 1] });
    };
    expect(await failure("invalid-input", () => reshaped(3, 1))).toMatch(/\[3,1\], which is not a list/);
    for (const shape of [[3], [1, 3, 1]]) expect(await reshaped(...shape)).toHaveLength(3);
  });

  test("can be aborted while it reads the image", () =>
    withModel(LABELLED, { threads: 1 }, async (model) => {
      const controller = new AbortController();
      const classes = classify(model, new Blob([RESIZED.file]), { layout: "nhwc", signal: controller.signal });
      controller.abort("not wanted");
      await expect(classes).rejects.toBe("not wanted");
    }));
});
