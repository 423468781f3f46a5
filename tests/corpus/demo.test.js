import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { PNG } from "pngjs";
import { launchChromium } from "../support/browser.js";
import { corpusFolder, corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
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
import { tone, wavOf } from "../support/sounds.js";

let server, browser;
beforeAll(async () => {
  server = await serveDemo();
  browser = await launchChromium();
});
afterAll(() => Promise.all([browser?.close(), server?.close()]));

/** The corpus's input for a model that takes uint8 pixels, as a PNG file. */
async function photoFor(name) {
  const { readTensors } = await importChecker();
  const [{ shape, data }] = Object.values(
    await readTensors(corpusModel(name).cases[0].steps[0].inputs, readCorpusFile),
  );
  const [, height, width] = shape;
  const buffer = PNG.sync.write(
    { width, height, data: Buffer.from(data) },
    { filterType: 0, inputColorType: 2, inputHasAlpha: false },
  );
  return { name: "photo.png", mimeType: "image/png", buffer };
}

/** Gives the demo a model, for the astronaut or a generated input. */
const withModel = (name, use) =>
  withKeptPage(browser, server.url, async (page) => {
    await pickModel(page, corpusModel(name).path);
    await use(page);
  });

test("the bird classifier names the macaw", () =>
  withPage(browser, server.url, async (page) => {
    const name = "mobilenet_v2_inat_bird_quant";
    await settled(page);
    await afterward(page, async () => page.setInputFiles("#photo-file", await photoFor(name)));
    await pickModel(page, corpusModel(name).path);
    const top = await bars(page);
    expect(top.map(({ value }) => value)).not.toContain("0.0%");
    expect(top[0].label).toContain("Ara macao");
    expect(await page.innerText("#details summary")).toBe("965 labels");
  }));

test("an SSD's boxes have its labels", () =>
  withModel("ssd_mobilenet_v1_coco_quant", async (page) => {
    expect(await page.getAttribute("#answer", "data-kind")).toBe("boxes");
    expect((await bars(page))[0].label).toBe("person");
  }));

test("DeepLab's mask has the background and a person, who is its class 15", () =>
  withModel("deeplabv3_mnv2_dm05_quant", async (page) => {
    expect(await page.getAttribute("#answer", "data-kind")).toBe("mask");
    expect(
      (await bars(page))
        .slice(0, 2)
        .map(({ label }) => label)
        .sort(),
    ).toEqual(["Class 0", "Class 15"]);
  }));

test("YAMNet hears the generated sine wave, noise and silence", () =>
  withModel("yamnet", async (page) => {
    expect((await bars(page)).map(({ label }) => label)).toContain("Sine wave");
    await page.selectOption("#pattern", "noise");
    await settled(page);
    expect((await bars(page))[0].label).toMatch(/noise|static/i);
    await page.selectOption("#pattern", "zeros");
    await settled(page);
    expect((await bars(page))[0].label).toBe("Silence");
  }));

test("YAMNet hears a whole sound at its own rate, and says that it takes no photo", () =>
  withPage(browser, server.url, async (page) => {
    await settled(page);
    await pickModel(page, corpusModel("yamnet").path);
    await page.setViewportSize({ width: 320, height: 640 });
    await drop(page, {
      name: "me.jpg",
      bytes: readFileSync(new URL("../../examples/cutout/astronaut.jpg", import.meta.url)),
    });
    expect(await page.innerText("#error")).toMatch(
      /^This model takes no photo\s+yamnet.tflite takes a sound, so me.jpg/,
    );

    const bytes = wavOf([...tone(440, 44100, 3 * 42998), ...new Float32Array(2 * 44100)], 44100);
    await drop(page, { name: "beep.wav", type: "audio/wav", bytes });
    expect(await button(page, "Sound").getAttribute("aria-pressed")).toBe("true");
    expect(await labels(page)).toEqual(expect.arrayContaining(["Sine wave", "Silence"]));
    expect(await page.innerText("#answer .timeline")).toMatch(/^0.0–.*–4.9 s: Silence$/);
    expect(await brokenWords(page)).toEqual([]);

    await drop(page, { name: "cut.wav", type: "audio/wav", bytes: bytes.subarray(0, 20) });
    expect(await page.innerText("#error")).toMatch(/^The model cannot use this input[^]*invalid-input$/);
    await afterward(page, () => button(page, "Generated").click());
    expect(await labels(page)).toContain("Sine wave");
  }));

test("a dropped .task bundle shows that the astronaut smiles, with her eyes open", () =>
  withKeptPage(browser, server.url, async (page) => {
    const bytes = readFileSync(join(corpusFolder, "tasks/face_landmarker_v2_with_blendshapes.task"));
    await drop(page, { name: "face.TASK", bytes });
    const shown = Object.fromEntries((await bars(page)).map(({ label, value }) => [label, parseFloat(value)]));
    expect(Math.min(shown.Face, shown.Smile)).toBeGreaterThan(70);
    expect(Math.max(shown.Blink, shown.Pucker)).toBeLessThan(30);
  }));

test("a model for the Edge TPU is described, and refused by its operator's name", () =>
  withModel("posenet_decoder", async (page) => {
    expect(await page.innerText("#error")).toContain("PosenetDecoderOp");
    expect(await page.innerText("#details .unsupported")).toContain("PosenetDecoderOp");
  }));

test.each([
  "mobilenet_v2_pytorch_nchw_int8",
  "person_detect",
  "movenet_lightning_ptq",
  "gen_transformer_f32",
  "gather_string",
  "wake_word_vad",
])("%s gives an answer", (name) =>
  withModel(name, async (page) => {
    expect(await page.textContent("#error")).toBe("");
    expect(await page.getAttribute("#answer", "data-kind")).toMatch(/^(labels|plot)$/);
  }),
);
