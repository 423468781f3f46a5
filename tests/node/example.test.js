import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "@jest/globals";
import { PNG } from "pngjs";
import { decodeImage } from "tensorlane/vision";

const example = fileURLToPath(new URL("../../examples/cutout", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "tensorlane-example-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** A process that does not exit by itself is killed, and then has no status. */
const cutOut = (...args) =>
  spawnSync(process.execPath, [join(example, "cutout.js"), ...args], {
    cwd: folder,
    encoding: "utf8",
    timeout: 60_000,
  });

function expectPortrait(file, width, height) {
  const image = PNG.sync.read(readFileSync(join(folder, file)));
  const alphaAt = (x, y) => image.data[4 * (y * width + x) + 3];
  const [face, corner] = [alphaAt(225, 120), alphaAt(width - 5, 5)];
  expect([image.width, image.height]).toEqual([width, height]);
  expect(face).toBeGreaterThan(250);
  expect(corner).toBeLessThan(5);
}

test("the example cuts out the bundled portrait, and exits by itself", () => {
  const { status, stdout, stderr } = cutOut();
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/on wasm, .* in [\d.]+ ms/);
  expectPortrait("cutout.png", 512, 512);
});

test("the example takes a photo of another size and format, and an output path", async () => {
  const top = new PNG({ width: 512, height: 400 });
  top.data.set((await decodeImage(join(example, "astronaut.jpg"))).data.subarray(0, top.data.length));
  writeFileSync(join(folder, "top.png"), PNG.sync.write(top));
  expect(cutOut("top.png", "result.png").status).toBe(0);
  expectPortrait("result.png", 512, 400);
});

test("the example leaves an earlier result as it was if the new one cannot be written", () => {
  writeFileSync(join(folder, "kept.png"), "earlier");
  const command = [process.execPath, join(example, "cutout.js"), join(example, "astronaut.jpg"), "kept.png"];
  const result = spawnSync("sh", ["-c", 'ulimit -f 2 && exec "$@"', "sh", ...command], {
    cwd: folder,
    encoding: "utf8",
  });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("file too large") });
  expect(readFileSync(join(folder, "kept.png"), "utf8")).toBe("earlier");
  expect(readdirSync(folder).filter((name) => name.startsWith("kept"))).toEqual(["kept.png"]);
});

test("the example says when a file is not a photo", () => {
  writeFileSync(join(folder, "notes.txt"), "no pixels here");
  expect(cutOut("notes.txt")).toMatchObject({
    status: 1,
    stderr: "error: notes.txt is not a JPEG, PNG, WebP, GIF or BMP file\n",
  });
});
