// Decoding image files in Node.
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, describe, expect, test } from "@jest/globals";
import { PNG as decoder } from "pngjs";
import { imageToTensor } from "tensorlane/vision";
import { failure } from "../support/expectations.js";
import { ANY_SIZE, BROWSER_IMAGES, imageNamed, largestDifference, PORTABLE_IMAGES } from "../support/images.js";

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

  test.each(["JPEG", "JPEG, progressive", "JPEG, restart markers", "PNG, RGB"])(
    "is refused wherever a %s is cut off",
    async (name) => {
      const { file } = imageNamed(name);
      for (let length = 8; length < file.length - 2; length += 7) {
        expect(await refusal("invalid-input", file.subarray(0, length))).toMatch(/as (JPEG|PNG): it is cut off/);
      }
    },
  );

  test.each([PNG, JPEG])("with any byte of a $name changed gives an image or a coded error", async ({ file }) => {
    const outcomes = new Set(["image", "invalid-input", "limit-exceeded"]);
    const info = { dtype: "uint8", shape: [2, 2, 3] };
    for (let index = 0; index < file.length; index += 3) {
      const outcome = await imageToTensor(file.with(index, file[index] ^ 0x85), info).then(
        () => "image",
        (error) => error.code,
      );
      expect(outcomes).toContain(outcome);
    }
  });

  test.each(BROWSER_IMAGES)("in a format that only browsers decode is named: $name", async ({ name, file }) => {
    expect(await refusal("invalid-input", file)).toContain(`is ${name}, and in Node only JPEG, PNG, WebP, GIF and BMP`);
  });

  test.each([
    ["", /is empty/],
    ["plain text", /is not a JPEG, PNG, WebP, GIF or BMP file/],
    ["<!DOCTYPE html><title>404</title>", /is an HTML page, not an image/],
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
    const path = saved("huge.png", PNG.file);
    truncateSync(path, 2 ** 29 + 1);
    expect(await refusal("limit-exceeded", path)).toMatch(/512 MiB/);
  });
});
