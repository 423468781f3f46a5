import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { withFiles } from "../support/archive.js";
import { launchChromium, launchWebgpuChromium, launchWebnnChromium } from "../support/browser.js";
import {
  afterward,
  bars,
  brokenWords,
  button,
  drop,
  labels,
  pickModel,
  serveDemo,
  settled,
  withKeptPage,
  withPage,
} from "../support/demo.js";
import { colourClassifier, externalAffine } from "../support/onnx.js";
import { asCircle, elementwise, modelMetadata, NEGATE, Op, writeModel } from "../support/tflite.js";

let server;
beforeAll(async () => {
  server = await serveDemo();
});
afterAll(() => server?.close());

/** The colour of the picture at a share of its width and height. */
const colourAt = (page, x, y) =>
  page
    .locator("#stage")
    .evaluate(
      (canvas, [x, y]) => [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data],
      [x, y],
    );

async function compare(page) {
  await button(page, "Compare backends").click();
  await page.getByText("A longer bar is faster").waitFor();
  return Object.fromEntries((await bars(page, "#speeds")).map(({ label, value }) => [label, value]));
}

function whitePhoto(width, height) {
  const png = new PNG({ width, height });
  png.data.fill(255);
  return { name: "white.png", mimeType: "image/png", buffer: PNG.sync.write(png, { filterType: 0 }) };
}

test("the server gives the demo's files and no others", async () => {
  const status = async (path) => (await fetch(server.url + path, { method: "HEAD" })).status;
  const paths = ["?query", "tensorlane/browser.js", "tensorlane/node.js", "..%2f..%2fpackage.json"];
  expect(await Promise.all(paths.map(status))).toEqual([200, 200, 404, 404]);
});

describe("in a browser without WebNN", () => {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  const visit = (use) => () =>
    withPage(browser, server.url, async (page) => {
      await settled(page);
      await use(page);
    });
  const revisit = (use) => () => withKeptPage(browser, server.url, use);

  test(
    "it opens on a person who is cut out, and says what runs the model and why",
    visit(async (page) => {
      const [person] = await bars(page);
      expect(person.label).toBe("Person");
      expect(parseFloat(person.value)).toBeGreaterThan(30);
      expect(parseFloat(person.value)).toBeLessThan(70);
      const [[backdropRed, , backdropBlue], [suitRed, , suitBlue]] = [
        await colourAt(page, 0.02, 0.02),
        await colourAt(page, 0.2, 0.7),
      ];
      expect(backdropBlue).toBeGreaterThan(backdropRed + 100);
      expect(suitRed).toBeGreaterThan(suitBlue + 50);

      await page.locator("#probe .yes").first().waitFor();
      expect(await page.innerText("#probe")).toMatch(/WebNN\s+No[^]*Threads\s+Yes/);
      expect(await page.innerText("#placement")).toMatch(/^WebAssembly, \d threads?\s[^]*WebNN/);
      expect(await page.innerText("#details")).toMatch(/float32\[1, 256, 256, 3\][^]*CONV_2D ×\d+/);
    }),
  );

  test(
    "the keyboard alone finds a face and opens the file picker",
    visit(async (page) => {
      // Playwright does not wait until the page intercepts pickers, so a key that is pressed next could overtake that.
      const opening = page.waitForEvent("filechooser");
      opening.catch(() => undefined);
      for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
      await settled(page);
      expect(await labels(page)).toEqual(["Face"]);
      expect(await button(page, "Face detection").getAttribute("aria-pressed")).toBe("true");
      for (let press = 0; press < 4; press++) await page.keyboard.press("Tab");
      expect(await page.locator(":focus").getAttribute("id")).toBe("pick-model");
      await page.keyboard.press("Space");
      expect(await (await opening).element().getAttribute("id")).toBe("model-file");
    }),
  );

  test(
    "a large photo replaces the bundled one, and a broken one is refused",
    visit(async (page) => {
      await button(page, "Face detection").click();
      await page.setInputFiles("#photo-file", whitePhoto(2000, 1000));
      await page.getByText("Nothing was found.").waitFor();
      expect(await page.locator("#stage").evaluate(({ width, height }) => width / height)).toBe(2);
      await page.setInputFiles("#photo-file", { name: "cut.png", mimeType: "image/png", buffer: Buffer.from("PNG") });
      expect(await page.innerText("#error p")).toBe("cut.png is not an image that this browser can open.");
    }),
  );

  test(
    "an ONNX model asks for its external data and runs with it, and an NCHW classifier gets the photo",
    revisit(async (page) => {
      const { model, data } = externalAffine();
      const file = { name: "model.onnx", bytes: model };
      await pickModel(page, file);
      expect(await page.innerText("#error")).toMatch(/"model.onnx_data". Choose or drop all its files together/);
      await pickModel(page, { name: "model.onnx_data", bytes: data }, file);
      await page.selectOption("#pattern", "zeros");
      await settled(page);
      expect(await page.innerText("#answer code")).toBe("float32[1, 2]: 10, 20");
      expect((await compare(page)).Reference).toMatch(/\d/);

      await pickModel(page, {
        name: "colours.onnx",
        bytes: colourClassifier(["batch", "channels", "height", "width"]),
      });
      expect(await labels(page)).toEqual(["red", "green", "blue"]);
    }),
  );

  test(
    "a dropped model that takes no image runs on generated input, and is plotted",
    revisit(async (page) => {
      await drop(page, { name: "labels.txt", bytes: Buffer.from("cat") }, { name: "negate.TFLITE", bytes: NEGATE });
      expect(await page.innerText("#result-heading")).toBe("negate.TFLITE");
      expect(await page.getAttribute("#answer svg", "aria-label")).toBe("A plot of 4 values, from -0.9239 to -0.3827");
      expect(await button(page, "Webcam").isDisabled()).toBe(true);
      await page.selectOption("#pattern", "zeros");
      await settled(page);
      expect(await page.innerText("#answer code")).toBe("float32[2, 2]: 0, 0, 0, 0");
    }),
  );

  test(
    "a quantized input is offered the range that fits it, and none if its quantization shows the pixels",
    revisit(async (page) => {
      const pick = (name, scale, zeroPoint) => {
        const tensor = { dtype: "int8", shape: [1, 16, 16, 3], scale, zeroPoint };
        return pickModel(page, { name, bytes: writeModel(elementwise(Op.RELU, ["x"], tensor)) });
      };
      await pick("torch.tflite", 0.01863, -14);
      expect(await page.inputValue("#range")).toBe("ImageNet's mean and std");
      expect(await page.innerText("#caveat")).toContain("a guess");
      await pick("keras.tflite", 1 / 255, -128);
      expect(await page.textContent("#error")).toBe("");
      expect([await page.isHidden("#range"), await page.isHidden("#caveat")]).toEqual([true, true]);
    }),
  );

  test(
    "labels are ranked by their calibrated scores, down to the model's threshold",
    revisit(async (page) => {
      const output = {
        labels: "labels.txt",
        calibration: { file: "c.csv", transformation: 0, defaultScore: 0.75 },
        minScore: 0.2,
      };
      const metadata = modelMetadata("Pets", {}, output);
      const files = [
        ["labels.txt", "cat\ndog\nfish"],
        ["c.csv", "0.5,0,0\n\n0.25,0,0"],
      ];
      const model = writeModel({ ...elementwise(Op.NEG, ["x"], { shape: [1, 3] }), metadata });
      await pickModel(page, { name: "pets.tflite", bytes: withFiles(model, files) });
      expect(await bars(page)).toMatchObject([
        { label: "dog", value: "75.0%" },
        { label: "cat", value: "25.0%" },
      ]);
    }),
  );

  test(
    "a pixel range that the model does not state is called a guess, and can be changed",
    visit(async (page) => {
      await page.setInputFiles("#photo-file", whitePhoto(32, 32));
      await page.waitForFunction(
        () => document.querySelector("#stage").getContext("2d").getImageData(480, 700, 1, 1).data[2] > 180,
      );
      await pickModel(page, {
        name: "image.tflite",
        bytes: writeModel(elementwise(Op.NEG, ["x"], { shape: [1, 16, 16, 1] })),
      });
      expect(await page.innerText("#answer code")).toContain(": -1, -1,");
      expect(await page.innerText("#caveat")).toContain("a guess");
      await page.selectOption("#range", "0 to 255");
      await settled(page);
      expect(await page.innerText("#answer code")).toContain(": -255, -255,");
      expect(await page.isHidden("#caveat")).toBe(true);
    }),
  );

  test(
    "a Circle model gets the picture with its channels first",
    revisit(async (page) => {
      const bytes = asCircle(writeModel(elementwise(Op.NEG, ["x"], { shape: [1, 3, 16, 16] })));
      await pickModel(page, { name: "image.CIRCLE", bytes });
      expect(await page.getAttribute("#answer", "data-kind")).toBe("mask");
      expect(await labels(page)).toContain("Class 2");
    }),
  );

  test(
    "each signature can be run",
    revisit(async (page) => {
      const signatures = [
        { ...elementwise(Op.NEG, ["x"]), signature: "negate" },
        { ...elementwise(Op.RELU, ["z"], { shape: [3] }), signature: "rectify" },
      ];
      await pickModel(page, { name: "two.tflite", bytes: writeModel(...signatures) });
      await page.selectOption("#signature", "rectify");
      await settled(page);
      expect(await page.innerText("#answer code")).toBe("float32[3]: 0.3827, 0.9239, 0.9239");
    }),
  );

  test(
    "markup and escapes in a model's names and labels are shown as text",
    revisit(async (page) => {
      const marked = (text) => `<em>${text}</em>`;
      const metadata = modelMetadata(
        marked("model"),
        { name: marked("alias") },
        { name: marked("scores"), labels: marked("list") },
      );
      const model = writeModel({
        ...elementwise(Op.NEG, [marked("input")], { shape: [1, 2] }),
        metadata,
        signature: marked("signature"),
      });
      await pickModel(page, {
        name: "<em>file",
        bytes: withFiles(model, [[marked("list"), `${marked("cat")}\n\x1b[31mdog\n`]]),
      });
      expect(await labels(page)).toEqual([marked("cat"), "\\u001b[31mdog"]);
      const text = await page.textContent("main");
      for (const name of ["file", "model", "alias", "scores", "list", "input", "signature"])
        expect(text).toContain(`<em>${name}`);
      expect(await page.locator("em").count()).toBe(0);

      await pickModel(page, { name: "custom.tflite", bytes: writeModel(elementwise(marked("operator"), ["x"])) });
      expect(await page.innerText("#error")).toMatch(/^This model cannot run here[^]*<em>operator<\/em>/);
      expect(await page.innerText("#details .unsupported")).toBe("<em>operator</em> ×1 not supported");
      expect(await page.locator("em").count()).toBe(0);
    }),
  );

  test(
    "a file that is no model is explained, and the examples still work",
    visit(async (page) => {
      await pickModel(page, { name: "page.tflite", bytes: Buffer.from("<!doctype html><title>Sign in</title>") });
      expect(await page.innerText("#error")).toMatch(/^This is not a usable model\s+page\.tflite .*HTML/);
      expect([await page.isHidden("#stage"), await page.isHidden("#details")]).toEqual([true, true]);
      await button(page, "Segmentation").click();
      await settled(page);
      expect(await labels(page)).toEqual(["Person"]);
      expect(await page.isHidden("#error")).toBe(true);
    }),
  );

  test(
    "a file in the wrong place is named for what it is, whatever its name, and can be used as that",
    visit(async (page) => {
      const { buffer: bytes } = whitePhoto(40, 20);
      for (const name of ["white.tflite", "white", "white.png"]) {
        await pickModel(page, { name, bytes });
        expect(await page.innerText("#error")).toMatch(new RegExp(`^This is not a model\\s+${name} is a photo`));
        expect(await labels(page)).toEqual(["Person"]);
      }
      await afterward(page, () => button(page, "Use it as the photo").click());
      expect(await page.locator("#stage").evaluate(({ width, height }) => width / height)).toBe(2);

      await page.setInputFiles("#photo-file", { name: "negate.tflite", mimeType: "", buffer: Buffer.from(NEGATE) });
      await afterward(page, () => button(page, "Use it as the model").click());
      expect(await page.innerText("#answer code")).toMatch(/^float32\[2, 2\]/);

      for (const others of [[], [{ name: "other.tflite", bytes: NEGATE }]]) {
        await drop(page, ...others, { name: "white.png", bytes });
        await page.getByText(`${others[0]?.name ?? "negate.tflite"} takes neither a photo nor a sound`).waitFor();
      }
      await pickModel(page, { name: "white.png", bytes });
      expect(await page.innerText("#error")).toMatch(/^This is not a model\s+white.png is a photo.$/);
    }),
  );

  test(
    "the noise is white: it has no more power at one frequency than chance gives",
    revisit(async (page) => {
      const values = await page.evaluate(async () => {
        const { generate } = await import("/inputs/generated.js");
        return [...generate({ name: "x", dtype: "float32", shape: [2048] }, "noise").data];
      });
      const powers = Array.from({ length: 1024 }, (_, bin) => {
        const step = (Math.PI * bin) / 1024;
        const sum = (wave) => values.reduce((total, value, at) => total + value * wave(step * at), 0);
        return sum(Math.cos) ** 2 + sum(Math.sin) ** 2;
      });
      // Each bin of uniform noise from -1 to 1 is exponential, with this mean. One in 160 such noises passes 12 times it.
      const mean = values.length / 3;
      expect(Math.max(...powers)).toBeLessThan(12 * mean);
      expect(powers.reduce((sum, power) => sum + power) / powers.length / mean).toBeCloseTo(1, 0.7);
    }),
  );

  test(
    "a failed download can be tried again",
    visit(async (page) => {
      await page.route("**/*full_range.tflite", (route) => route.fulfill({ status: 403 }), { times: 1 });
      await button(page, "Face detection").click();
      expect(await page.innerText("#error p")).toMatch(/full_range\.tflite.*403/);
      await button(page, "Try again").click();
      await settled(page);
      expect(await labels(page)).toEqual(["Face"]);
    }),
  );

  test("wasm that fails to load before the model has arrived is explained, and can be tried again", () =>
    withPage(browser, "about:blank", async (page) => {
      // The wasm fails only once the model has been asked for.
      const asked = page.waitForRequest("**/selfie_segmentation.tflite");
      await page.route("**/*.wasm", (route) => asked.then(() => route.fulfill({ status: 403 })), { times: 1 });
      // The first request is never answered. With `times`, Playwright would let it go once no route was left.
      let requests = 0;
      await page.route("**/selfie_segmentation.tflite", (route) => requests++ > 0 && route.continue());
      const calledOff = page.waitForEvent("requestfailed", (request) =>
        request.url().endsWith("selfie_segmentation.tflite"),
      );
      await page.goto(server.url);
      await calledOff;
      await settled(page);
      expect(await page.innerText("#error p")).toMatch(/\.wasm.*403/);
      await button(page, "Try again").click();
      await settled(page);
      expect(await labels(page)).toEqual(["Person"]);
    }));

  test(
    "an EXIF-rotated photo is shown upright, and its face is found",
    visit(async (page) => {
      const { width, height, data } = jpeg.decode(
        readFileSync(new URL("../../examples/cutout/astronaut.jpg", import.meta.url)),
      );
      // The photo's top half, turned anticlockwise. Orientation 6 turns it back.
      const [upright, turned] = [
        new Uint32Array(data.buffer, data.byteOffset, width * height),
        new Uint32Array((width * height) / 2),
      ];
      for (let y = 0; y < height / 2; y++) {
        for (let x = 0; x < width; x++) turned[(width - 1 - x) * (height / 2) + y] = upright[y * width + x];
      }
      const exifBuffer = Buffer.from(
        "457869660000" + "4d4d002a00000008" + "0001" + "011200030000000100060000" + "00000000",
        "hex",
      );
      const { data: buffer } = jpeg.encode(
        { width: height / 2, height: width, data: Buffer.from(turned.buffer), exifBuffer },
        90,
      );
      await button(page, "Face detection").click();
      await page.setInputFiles("#photo-file", { name: "phone.JPG", mimeType: "image/jpeg", buffer });
      await page.waitForFunction(() => document.querySelector("#stage").height === 480);
      expect(await labels(page)).toEqual(["Face"]);
      const { width: shownWidth, height: shownHeight } = await page.locator("#stage").boundingBox();
      expect(shownWidth / shownHeight).toBeCloseTo(2, 1);
    }),
  );

  test(
    "a slow download shows its progress, and gives way to the next choice",
    visit(async (page) => {
      await page.evaluate(() => {
        const quarter = new ReadableStream({ start: (controller) => controller.enqueue(new Uint8Array(50_000)) });
        const { fetch } = window;
        window.fetch = async (url, options) =>
          String(url).endsWith("full_range.tflite")
            ? new Response(quarter, { headers: { "Content-Length": "200000" } })
            : fetch(url, options);
      });
      await button(page, "Face detection").click();
      await page.getByText("50 kB of 200 kB").waitFor();
      expect(await page.getAttribute("#progress", "value")).toBe("0.25");
      await button(page, "Segmentation").click();
      await settled(page);
      expect(await labels(page)).toEqual(["Person"]);
    }),
  );

  test(
    "backends can be compared and asked for, and WebNN says why it cannot run",
    visit(async (page) => {
      await pickModel(page, { name: "negate.tflite", bytes: NEGATE });
      const speeds = await compare(page);
      expect(speeds).toMatchObject({ WebNN: "Not timed", "WebAssembly, 1 thread": expect.stringMatching(/ ms$/) });
      expect(speeds).toHaveProperty("Reference");
      await page.selectOption("#backend", "webnn");
      expect(await page.innerText("#error b")).toBe("The backend is not available");
      expect(await page.locator("#error button").allInnerTexts()).toEqual(["Use the automatic backend"]);
      await page.locator("#error button").press("Enter");
      await settled(page);
      expect([await page.textContent("#error"), await page.inputValue("#backend")]).toEqual(["", "auto"]);
      expect(await page.locator(":focus").getAttribute("id")).toBe("result");
      await page.selectOption("#backend", "reference");
      await settled(page);
      expect(await page.innerText("#placement .running")).toBe("Reference");
    }),
  );

  test(
    "a webcam that cannot be had is explained, over the photo's answer",
    visit(async (page) => {
      await page.evaluate(() => {
        navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("Denied", "NotAllowedError"));
      });
      await button(page, "Webcam").click();
      expect(await page.innerText("#error p")).toContain("Allow the camera");
      await settled(page);
      expect(await page.innerText("#status")).toBe("The answer for the photo.");
    }),
  );

  test(
    "it fits a phone, also with long names, and follows the colour scheme",
    visit(async (page) => {
      await page.setViewportSize({ width: 320, height: 640 });
      const width = () => page.evaluate(() => document.documentElement.scrollWidth);
      expect([await width(), await brokenWords(page)]).toEqual([320, []]);
      const long = "n".repeat(200);
      await pickModel(page, { name: long, bytes: writeModel(elementwise(Op.NEG, [long])) });
      expect([await width(), await brokenWords(page)]).toEqual([320, []]);

      const brightness = async (colorScheme) => {
        await page.emulateMedia({ colorScheme });
        return page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
      };
      expect(await brightness("light")).toBeGreaterThan(200);
      expect(await brightness("dark")).toBeLessThan(50);
    }),
  );

  test("the static files work in a folder of a host that sends no headers", () =>
    withPage(browser, "about:blank", async (page) => {
      const types = { html: "text/html", js: "text/javascript", css: "text/css" };
      await page.context().route(`${server.url}**`, (route) => {
        const name = route.request().url().split("/folder/")[1];
        if (!name) return route.fulfill({ status: 404 });
        const body = readFileSync(new URL(`../../build/demo/${name}`, import.meta.url));
        return route.fulfill({ body, contentType: types[name.split(".").at(-1)] ?? "application/octet-stream" });
      });
      await page.goto(`${server.url}folder/index.html`);
      await settled(page);
      expect(await labels(page)).toEqual(["Person"]);
      await page.locator("#probe").getByText("cross-origin isolation").waitFor();
      expect(await page.innerText("#placement .running")).toBe("WebAssembly, 1 thread");
    }));
});

describe.each([
  ["WebNN", launchWebnnChromium],
  ["WebGPU", launchWebgpuChromium],
])("in a browser with %s", (device, launch) => {
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  const visit = (use) => () =>
    withPage(browser, server.url, async (page) => {
      await settled(page);
      await use(page);
    });

  test(
    "it finds the face, and is in the chart",
    visit(async (page) => {
      await button(page, "Face detection").click();
      await settled(page);
      await page.selectOption("#backend", device.toLowerCase());
      await page.locator("#placement .running", { hasText: device }).waitFor();
      await settled(page);
      expect(await labels(page)).toEqual(["Face"]);
      expect((await compare(page))[device]).toMatch(/ ms$/);
    }),
  );
});
