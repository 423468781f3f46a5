// Decoding image files in Node.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { afterAll, describe, expect, test } from "@jest/globals";
import { PNG as decoder } from "pngjs";
import { imageToTensor } from "tensorlane/vision";
import { failure } from "../support/expectations.js";
import {
  ANY_SIZE,
  BROWSER_IMAGES,
  imageNamed,
  LARGE_IMAGES,
  largestDifference,
  PORTABLE_IMAGES,
} from "../support/images.js";
import { seeded } from "../support/random.js";

const PNG = imageNamed("PNG, RGB");
const JPEG = imageNamed("JPEG");
const refusal = (code, image) => failure(code, () => imageToTensor(image, ANY_SIZE));

const folder = mkdtempSync(join(tmpdir(), "tensorlane-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

test.each(PORTABLE_IMAGES)("$name gives what Pillow shows", async ({ file, width, height, rgb, tolerance }) => {
  const { data, shape } = await imageToTensor(file, ANY_SIZE);
  expect(shape).toEqual([height, width, 3]);
  expect(largestDifference(data, rgb)).toBeLessThanOrEqual(tolerance);
});

test.each(LARGE_IMAGES)("$name, reduced as it is decoded, gives what Pillow makes of the whole", async (image) => {
  const { data } = await imageToTensor(image.file, { dtype: "uint8", shape: [image.height, image.width, 3] });
  expect(largestDifference(data, image.rgb)).toBeLessThanOrEqual(image.tolerance);
});

describe.each([PNG, JPEG])("$name", ({ file, rgb, tolerance }) => {
  const shared = new Uint8Array(new SharedArrayBuffer(file.length));
  shared.set(file);

  test.each([
    ["a Buffer", () => Buffer.from(file)],
    ["part of a buffer", () => Uint8Array.of(1, 2, 3, ...file, 4).subarray(3, -1)],
    ["an ArrayBuffer", () => file.buffer],
    ["shared memory", () => shared.buffer],
    ["a Blob of the wrong type", () => new Blob([file], { type: "image/gif" })],
    ["a path", () => saved("a photo #1.gif", file)],
    ["a file URL", () => pathToFileURL(saved("a photo #2", file))],
  ])("is read from %s", async (_name, source) => {
    const { data } = await imageToTensor(source(), ANY_SIZE);
    expect(largestDifference(data, rgb)).toBeLessThanOrEqual(tolerance);
  });
});

test("pixels in Display P3 give what the file with that profile shows, and are left as they are", async () => {
  const stored = decoder.sync.read(Buffer.from(PNG.file));
  const { data } = await imageToTensor({ ...stored, colorSpace: "display-p3" }, ANY_SIZE);
  expect(largestDifference(data, imageNamed("PNG, Display P3 beyond sRGB").rgb)).toBeLessThanOrEqual(1);
  expect((await imageToTensor(stored, ANY_SIZE)).data).toEqual(PNG.rgb);
});

describe("a bad file", () => {
  test.each(["JPEG, Display P3", "JPEG, a table in stages"])(
    "%s still gives an image if its profile is damaged",
    async (name) => {
      const { file, rgb } = imageNamed(name);
      const start = Buffer.from(file).indexOf("acsp") - 36;
      for (let index = start; index < start + Buffer.from(file).readUint32BE(start); index += 7) {
        expect((await imageToTensor(file.with(index, file[index] ^ 0x85), ANY_SIZE)).data).toHaveLength(rgb.length);
      }
    },
  );

  test("in HDR is refused by that name", async () => {
    const file = Buffer.from(imageNamed("PNG, cICP over a profile").file);
    // BT.2020 with the transfer function PQ, and the chunk's checksum from Python's zlib.
    file.write("091000014d2323fe", file.indexOf("cICP") + 4, "hex");
    expect(await refusal("invalid-input", file)).toMatch(/cannot convert HDR to sRGB/);
  });

  test.each([
    ...["JPEG", "JPEG, progressive", "JPEG, restart markers", "PNG, RGB", "PNG, interlaced", "GIF", "GIF, interlaced"],
    ...[
      "WebP, lossy",
      "WebP, lossless",
      "WebP, transparent",
      "WebP, animated",
      "BMP",
      "BMP, palette",
      "BMP, 8-bit runs",
    ],
  ])("is refused wherever a %s is cut off", async (name) => {
    const { file } = imageNamed(name);
    for (let length = 19; length < file.length - 3; length += 1 + (file.length >> 5)) {
      expect(await refusal("invalid-input", file.subarray(0, length))).toContain(
        `as ${name.split(",")[0]}: it is cut off`,
      );
    }
  });

  test.each(["JPEG", "JPEG, progressive", "JPEG, restart markers"])(
    "is refused if a %s has its end but lacks a part of its pixels",
    async (name) => {
      const { file } = imageNamed(name);
      const holed = Buffer.concat([file.subarray(0, -8), file.subarray(-2)]);
      expect(await refusal("invalid-input", holed)).toMatch(/as JPEG: it is damaged/);
    },
  );

  test("is refused if zeros in a JPEG's scan complete the image before its data ends", async () => {
    const { file } = LARGE_IMAGES[0];
    const zeroed = Buffer.concat([file.subarray(0, 2000), Buffer.alloc(5000), file.subarray(2000)]);
    expect(await refusal("invalid-input", zeroed)).toMatch(/as JPEG: it is damaged/);
  });

  test.each([
    ["PNG, RGB", "IDAT"],
    ["PNG, a transparent grey", "tRNS"],
    ["PNG, a linear gamma", "gAMA"],
    ["PNG, orientation 6", "eXIf"],
  ])("is refused if the file %s has a changed byte in %s", async (name, chunk) => {
    const { file } = imageNamed(name);
    const index = Buffer.from(file).indexOf(chunk) + 5;
    expect(await refusal("invalid-input", file.with(index, file[index] ^ 1))).toContain(chunk);
  });

  test.each([
    ["arithmetic-coded", 1, 0xc9],
    ["12-bit", 4, 12],
  ])("that is %s is refused by that name", async (kind, offset, value) => {
    const file = JPEG.file.with(Buffer.from(JPEG.file).indexOf("ffc0", 0, "hex") + offset, value);
    expect(await refusal("invalid-input", file)).toContain(kind);
  });

  test.each(["JPEG", "PNG", "WebP", "GIF", "BMP"])(
    "with random bytes of a %s changed gives an image or a coded error, and the next file is unharmed",
    async (format) => {
      const { int, pick, chance } = seeded(1);
      const images = PORTABLE_IMAGES.filter(({ name }) => name.startsWith(format) && !/table|CMYK profile/.test(name));
      const outcomes = new Set();
      for (let round = 0; round < 150; round++) {
        const { file, rgb, tolerance } = pick(...images);
        const damaged = file.slice();
        // Most of what a decoder decides on is near the start.
        for (let count = int(1, 3); count > 0; count--) damaged[int(0, chance(0.5) ? 60 : file.length)] = int(0, 255);
        const error = await imageToTensor(damaged, { dtype: "uint8", shape: [2, 2, 3] }).then(
          () => undefined,
          (error) => error,
        );
        outcomes.add(error ? error.code : "image");
        expect(error?.cause?.name).not.toBe("RuntimeError");
        if (round % 10 > 0) continue;
        expect(largestDifference((await imageToTensor(file, ANY_SIZE)).data, rgb)).toBeLessThanOrEqual(tolerance);
      }
      outcomes.delete("limit-exceeded");
      expect([...outcomes].sort()).toEqual(["image", "invalid-input"]);
    },
  );

  test.each(BROWSER_IMAGES)("in a format that only browsers decode is named: $name", async ({ name, file }) => {
    expect(await refusal("invalid-input", file)).toContain(`is ${name}, and in Node only JPEG, PNG, WebP, GIF and BMP`);
  });

  test.each([
    ["", /is empty/],
    ["plain text", /is not a JPEG, PNG, WebP, GIF or BMP file/],
    ["<!DOCTYPE html><title>404</title>", /is an HTML page, not an image/],
    ["\ufeff<html><svg/></html>", /is an HTML page, not an image/],
    ["version https://git-lfs.github.com/spec/v1", /is a Git LFS pointer, not an image/],
  ])("that holds %j is named", async (text, problem) => {
    const message = await refusal("invalid-input", saved("bad.jpg", text));
    expect(message).toMatch(problem);
    expect(message).toContain("bad.jpg");
  });

  test("that is missing or a folder cannot be read, and a URL is not fetched", async () => {
    expect(await refusal("fetch-failed", join(folder, "missing.png"))).toMatch(/missing\.png.*no such file/);
    await refusal("fetch-failed", folder);
    expect(await refusal("invalid-input", "data:image/png,")).toMatch(/not fetched.*blob\(\)/);
  });

  test("that is huge, or says so, is refused before it is decoded", async () => {
    const [png, jpeg] = [Buffer.from(PNG.file), Buffer.from(JPEG.file)];
    png.writeUint32BE(9000, 16);
    png.writeUint32BE(9000, 20);
    jpeg.writeUint32BE(9000 * 0x10001, jpeg.indexOf("ffc0", 0, "hex") + 5);
    for (const file of [png, jpeg]) expect(await refusal("limit-exceeded", file)).toMatch(/9000 x 9000 pixels/);
    // Only the decoder finds the size of a GIF's frame.
    const gif = Buffer.from(imageNamed("GIF").file);
    gif.writeUint32LE(9000 * 0x10001, gif.indexOf("2c0000000025001500", 0, "hex") + 5);
    expect(await refusal("limit-exceeded", gif)).toMatch(/9000 x 9000 pixels/);
    const path = saved("huge.png", PNG.file);
    truncateSync(path, 2 ** 29 + 1);
    expect(await refusal("limit-exceeded", path)).toMatch(/512 MiB/);
  });
});

test("memory: a large photo is never whole, a whole one is let go, and many files leave it level", () => {
  const script = fileURLToPath(new URL("../support/memory/decoding.js", import.meta.url));
  const { reduced, whole, afterWhole, growth } = JSON.parse(execFileSync(process.execPath, ["--expose-gc", script]));
  // The photo's pixels take 146 MiB.
  expect(reduced).toBeLessThan(50);
  expect(whole).toBeGreaterThan(146);
  expect(afterWhole).toBeLessThan(50);
  expect(growth).toBeLessThan(0.1);
});
