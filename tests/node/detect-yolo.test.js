// The forms of YOLO's exports, in networks of our own.
import { describe, expect, test } from "@jest/globals";
import { detect, segment } from "tensorlane/vision";
import { failure, withModel } from "../support/expectations.js";
import { node, writeOnnx } from "../support/onnx.js";
import { plainImage, plantedOnnx, plantedTflite, rounded } from "../support/planted.js";

// The input is 96 by 64, so the image is halved, and lies under a bar of 8 pixels.
const [WIDTH, HEIGHT] = [96, 64];
const IMAGE = plainImage(192, 96);
const CELLS = 12 * 8 + 6 * 4 + 3 * 2;
const NHWC = { name: "images", shape: [1, HEIGHT, WIDTH, 3] };
const NCHW = [1, 3, HEIGHT, WIDTH];
const NAMES = ["cat", "dog"];
const RANGE = { range: [0, 1] };

/** In the input's pixels. The second is the first again, and the third is another class in the same place. */
const OBJECTS = [
  { centre: [24, 32, 24, 16], index: 1, score: 0.9 },
  { centre: [25, 32, 24, 16], index: 1, score: 0.8 },
  { centre: [24, 32, 24, 16], index: 0, score: 0.5 },
  { centre: [90, 16, 24, 32], index: 0, score: 0.3 },
  { centre: [60, 40, 12, 16], index: 1, score: 0.2 },
];
const UNNAMED = [
  { index: 1, score: 0.9, box: { x: 24, y: 32, width: 48, height: 32 } },
  { index: 0, score: 0.5, box: { x: 24, y: 32, width: 48, height: 32 } },
  { index: 0, score: 0.3, box: { x: 156, y: 0, width: 36, height: 48 } },
];
const FOUND = UNNAMED.map((each) => ({ ...each, label: NAMES[each.index] }));

const asFractions = (numbers) => numbers.map((value, place) => value / (place % 2 ? HEIGHT : WIDTH));
const asPixels = (numbers) => numbers;
const oneHot = (index, score) => NAMES.map((_name, each) => (each === index ? score : 0.01));
const cornersOf = ([x, y, width, height]) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2];

const ROWS = {
  yolov8: ({ centre, index, score }, unit) => [...unit(centre), ...oneHot(index, score)],
  yolov5: ({ centre, index, score }, unit) => [...unit(centre), score / 0.9, ...oneHot(index, 0.9)],
  "end-to-end": ({ centre, index, score }, unit) => [...unit(cornersOf(centre)), score, index],
};

function table(format, unit, { extras = [], count, inColumns = format === "yolov8" } = {}) {
  count ??= { yolov8: CELLS, yolov5: 3 * CELLS, "end-to-end": 30 }[format];
  const objects = format === "end-to-end" ? OBJECTS.toSpliced(1, 1) : OBJECTS;
  const planted = objects.map((object) => [...ROWS[format](object, unit), ...extras]).reverse();
  const blank = planted[0].map(() => 0);
  const rows = Array.from({ length: count }, (_, row) => (row % 5 === 3 && planted[(row - 3) / 5]) || blank);
  const lines = inColumns ? blank.map((_, place) => rows.map((row) => row[place])) : rows;
  return { name: "output0", shape: [1, lines.length, lines[0].length], data: Float32Array.from(lines.flat()) };
}

/** As the exporters write their dictionary. YOLOv5's has no task. */
const entries = (format, more) => ({
  stride: 32,
  ...(format !== "yolov5" && { task: "detect", imgsz: [HEIGHT, WIDTH] }),
  ...more,
});
const inTflite = (outputs, format, more, input = NHWC) =>
  plantedTflite(input, outputs, {
    files: { "metadata.json": JSON.stringify({ ...entries(format, more), names: { ...NAMES } }) },
  });
function properties(format, more) {
  const texts = Object.entries(entries(format, more)).map(([key, value]) => [
    key,
    Array.isArray(value) ? `[${value.join(", ")}]` : value,
  ]);
  return { ...Object.fromEntries(texts), names: "{0: 'cat', 1: 'dog'}" };
}
const inOnnx = (outputs, format, more, shape = NCHW) => plantedOnnx(shape, outputs, properties(format, more));

const detectIn = (file, options) => withModel(file, {}, (model) => detect(model, IMAGE, options));
const run = async (file, options) => rounded(await detectIn(file, options));
const refusal = (code, file, options) => failure(code, () => run(file, options));

describe.each(Object.keys(ROWS))("the format %s", (format) => {
  test("is read from TFLite as fractions, and from ONNX as pixels", async () => {
    expect(await run(inTflite([table(format, asFractions)], format))).toEqual(FOUND);
    expect(await run(inOnnx([table(format, asPixels)], format))).toEqual(FOUND);
  });

  test("is read from TFLite with its channels first, and as pixels", async () => {
    expect(await run(inTflite([table(format, asPixels)], format, {}, { ...NHWC, shape: NCHW }))).toEqual(FOUND);
  });

  test("is read from int8", async () => {
    const { data, ...output } = table(format, asFractions);
    const [scale, zeroPoint] = [1 / 240, -128];
    const stored = {
      ...output,
      scale,
      zeroPoint,
      data: Int8Array.from(data, (real) => Math.round(real / scale) + zeroPoint),
    };
    const found = await run(inTflite([stored], format, {}, { ...NHWC, dtype: "int8", scale: 1 / 255, zeroPoint }));
    expect(found.map(({ label }) => label)).toEqual(["dog", "cat", "cat"]);
    found.forEach(({ box }, place) => {
      for (const key in box) expect(Math.abs(box[key] - FOUND[place].box[key])).toBeLessThan(1);
    });
  });

  test("is told by its labels if its rows are not the usual cells, and else needs the option", async () => {
    const output = table(format, asFractions, { count: 25 });
    expect(await run(inTflite([output], format))).toEqual(FOUND);
    const bare = plantedTflite(NHWC, [output]);
    expect(await refusal("invalid-option", bare, RANGE)).toMatch(/pass format/);
    expect(await run(bare, { ...RANGE, format })).toEqual(UNNAMED);
  });

  test.each([2, 3])("gives keypoints of %i numbers", async (numbers) => {
    const more = { task: format === "yolov5" ? undefined : "pose", kpt_shape: [3, numbers] };
    const points = [
      [12, 24],
      [24, 32],
      [0, 0],
    ];
    const extras = (unit) => points.flatMap((point) => [...unit(point), 0.75].slice(0, numbers));
    const keypoints = [
      [24, 32],
      [48, 48],
      [0, -16],
    ].map(([x, y]) => ({ x, y, ...(numbers === 3 && { score: 0.75 }) }));
    for (const unit of [asFractions, asPixels]) {
      const [best] = await run(inTflite([table(format, asFractions, { extras: extras(unit) })], format, more));
      expect(best).toEqual({ ...FOUND[0], keypoints });
    }
  });

  test.each(["TFLite", "ONNX"])("gives masks from %s", async (container) => {
    // The first prototype grows from left to right and the second is 1, so the logit is the input's x less 24.
    const valueAt = (channel, cell) => [4 * (cell % 24) + 2, 1, 7][channel];
    const isOnnx = container === "ONNX";
    const data = Float32Array.from({ length: 3 * 384 }, (_, at) =>
      isOnnx ? valueAt(Math.floor(at / 384), at % 384) : valueAt(at % 3, Math.floor(at / 3)),
    );
    const prototypes = { name: "output1", shape: isOnnx ? [1, 3, 16, 24] : [1, 16, 24, 3], data };
    const outputs = [prototypes, table(format, asPixels, { extras: [1, -24, 0] })];
    const file = (isOnnx ? inOnnx : inTflite)(outputs, format, format === "yolov5" ? {} : { task: "segment" });
    expect(await run(file)).toEqual(FOUND);
    const [{ mask }] = await detectIn(file, { masks: true });
    expect({ ...mask, data: mask.data.join("") }).toEqual({
      ...FOUND[0].box,
      data: ("0".repeat(24) + "1".repeat(24)).repeat(32),
    });
    expect(await failure("invalid-input", () => withModel(file, {}, (model) => segment(model, IMAGE)))).toMatch(
      /masks: true/,
    );
  });
});

test.each(["yolov5", "yolov8"])("a %s without metadata is told by its cells, but needs its range", async (format) => {
  const file = plantedOnnx(NCHW, [table(format, asPixels)]);
  expect(await refusal("invalid-option", file)).toMatch(/Pass range/);
  expect(await run(file, RANGE)).toEqual(UNNAMED);
  expect(await run(file, { ...RANGE, overlap: 0.95, threshold: 0.6 })).toMatchObject([{ score: 0.9 }, { score: 0.8 }]);
});

test("a transposed YOLOv8 is read if its labels show that, since YOLOX has that shape too", async () => {
  const output = table("yolov8", asPixels, { inColumns: false });
  expect(await run(inOnnx([output], "yolov8"))).toEqual(FOUND);
  expect(await refusal("invalid-option", plantedOnnx(NCHW, [output]), RANGE)).toMatch(/pass format/);
});

test("an end-to-end output with a row for each cell is told by the exporter's flags", async () => {
  const output = table("end-to-end", asPixels, { count: CELLS });
  expect(await run(inOnnx([output], "end-to-end", { args: "{'batch': 1, 'nms': True}" }))).toEqual(FOUND);
  expect(await run(inTflite([output], "end-to-end", { end2end: true }))).toEqual(FOUND);
});

test("YOLOv5's maps of features are passed over", async () => {
  const map = { name: "map", shape: [1, 3, 2, 3, 7], data: new Float32Array(126) };
  expect(await run(inOnnx([map, table("yolov5", asPixels)], "yolov5"))).toEqual(FOUND);
});

describe("an input of any size", () => {
  /** One box over the whole input, whose score is the mean of the input. */
  function averaging(metadata) {
    const nodes = [
      node("ReduceMean", "images", "mean", { keepdims: 0 }),
      node("Mul", ["mean", "score"], "scores"),
      node("Add", ["scores", "box"], "output0"),
    ];
    const row = (name, ...numbers) => ({ name, shape: [1, 1, 6], data: Float32Array.from(numbers) });
    const initializers = [row("score", 0, 0, 0, 0, 1, 0), row("box", 0, 0, 48, 1000, 0, 1)];
    const inputs = [{ name: "images", shape: ["batch", 3, "height", "width"] }];
    return writeOnnx({ nodes, initializers, inputs, outputs: [{ name: "output0", shape: [1, 1, 6] }] }, { metadata });
  }
  const seen = (share, width, bars = 114) => rounded([{ score: share + ((1 - share) * bars) / 255, box: { width } }]);

  test("gets the exporter's size, pixels from 0 to 1 and grey bars, unless the options differ", async () => {
    const file = averaging(properties("end-to-end"));
    expect(await run(file)).toMatchObject(seen(3 / 4, 96));
    expect(await run(file, { size: 192 })).toMatchObject(seen(1 / 2, 48));
    expect(await run(file, { background: 0 })).toMatchObject(seen(3 / 4, 96, 0));
    expect(await run(file, { fit: "stretch", mean: 0, std: 510 })).toMatchObject([{ score: 0.5 }]);
  });

  test("needs a size if the model has none, and a fixed input takes no other", async () => {
    const options = { ...RANGE, format: "end-to-end" };
    expect(await refusal("invalid-option", averaging(), options)).toMatch(/Pass size/);
    expect(await run(averaging(), { ...options, size: [96, 64] })).toMatchObject(seen(3 / 4, 96));
    expect(await refusal("invalid-option", inOnnx([table("yolov8", asPixels)], "yolov8"), { size: 64 })).toMatch(
      /64 by 64/,
    );
  });
});

test("a float16 output is read", async () => {
  // These are 12, 24, 36, 40, 0.5 and 1.
  const data = Uint16Array.of(0x4a00, 0x4e00, 0x5080, 0x5100, 0x3800, 0x3c00);
  expect(await run(inOnnx([{ name: "output0", dtype: "float16", shape: [1, 1, 6], data }], "end-to-end"))).toEqual([
    { ...FOUND[0], score: 0.5 },
  ]);
});

test("what may be keypoints, logits or another kind of model is refused", async () => {
  const pose = plantedTflite(NHWC, [table("yolov8", asFractions, { extras: Array(50).fill(0.5) })]);
  expect(await refusal("invalid-option", pose, RANGE)).toMatch(/Pass keypointShape/);
  expect((await run(pose, { ...RANGE, keypointShape: [25, 2] }))[0].keypoints).toHaveLength(25);
  for (const extras of [[40, 30], [-3]])
    expect(await refusal("invalid-option", plantedOnnx(NCHW, [table("yolov8", asPixels, { extras })]), RANGE)).toMatch(
      /not all from 0 to 1/,
    );

  const output = table("yolov8", asPixels);
  expect(await refusal("invalid-input", inOnnx([output], "yolov8", { task: "obb" }))).toMatch(/"obb"/);
  expect(await refusal("invalid-input", inOnnx([output], "yolov8", { head: "RTDETRDecoder" }))).toMatch(/RT-DETR/);
  expect(await refusal("invalid-option", inOnnx([output], "yolov8"), { labels: ["one"] })).toMatch(
    /1 labels for 2 classes/,
  );
  expect(await refusal("invalid-option", inOnnx([output], "yolov8"), { masks: true })).toMatch(/no masks/);
  const map = { name: "map", shape: [1, 1, 8, 12], data: new Float32Array(96) };
  expect(await refusal("invalid-option", plantedOnnx(NCHW, [output, map]), RANGE)).toMatch(/may or may not hold masks/);
});

// At 64 pixels, the usual grids have 84 cells, and with a coarser level 85. A row of COCO's 80 classes is as long.
test.each([
  ["yolov5", 79, 3 * 84],
  ["yolov5", 80, 3 * 84],
  ["yolov8", 80, 84],
  ["yolov8", 248, 84],
])("a small %s of %i classes is not misread because a row is as long as a grid", async (format, classes, rows) => {
  const scores = Array.from({ length: classes }, (_, index) => (index === 7 ? 0.5 : 0));
  const row = [32, 16, 8, 4, ...(format === "yolov5" ? [1] : []), ...scores];
  const data = new Float32Array(rows * row.length);
  row.forEach((value, place) => (data[format === "yolov5" ? 9 * row.length + place : place * rows + 9] = value));
  const shape = format === "yolov5" ? [1, rows, row.length] : [1, row.length, rows];
  const file = plantedOnnx([1, 3, 64, 64], [{ name: "output0", shape, data }]);
  const labels = classes > 80 ? scores.map(String) : undefined;
  const found = await withModel(file, {}, (model) => detect(model, plainImage(64, 64), { ...RANGE, labels }));
  expect(found).toMatchObject([{ index: 7, score: 0.5, box: { x: 28, y: 14, width: 8, height: 4 } }]);
});
