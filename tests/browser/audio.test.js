import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { decodeAudio } from "tensorlane/audio";
import { launchChromium } from "../support/browser.js";
import { identity } from "../support/cli.js";
import { startServer } from "../support/server.js";
import { largestError, SOUNDS, tone, wavOf } from "../support/sounds.js";

const WORKER = `
  import { decodeAudio } from "/dist/browser.audio.js";
  onmessage = ({ data }) =>
    decodeAudio(...data).then((samples) => [...samples], ({ code, message }) => ({ code, message })).then(postMessage);`;

let browser, page, server;
beforeAll(async () => {
  const routes = { "/worker.js": WORKER, "/model.tflite": identity({ shape: [1, 2] }) };
  server = await startServer({ isolated: false, routes });
  browser = await launchChromium();
  page = await browser.open(server.url);
});
afterAll(() => Promise.all([browser, server].map((each) => each?.close())));

const onPage = (file, sampleRate) =>
  page.evaluate(
    async ([list, sampleRate]) => {
      const { decodeAudio } = await import("tensorlane/audio");
      const bytes = Uint8Array.from(list);
      const result = await decodeAudio(bytes, { sampleRate }).catch(({ code, message }) => ({ code, message }));
      if (bytes.length !== list.length) throw new Error("The caller's bytes were taken");
      return result.code ? result : [...result];
    },
    [[...file], sampleRate],
  );

const inWorker = (file, sampleRate) =>
  page.evaluate(
    async ([list, sampleRate]) => {
      const worker = new Worker("/worker.js", { type: "module" });
      worker.postMessage([new Blob([Uint8Array.from(list)]), { sampleRate }]);
      const { data } = await new Promise((resolve) => (worker.onmessage = resolve));
      worker.terminate();
      return data;
    },
    [[...file], sampleRate],
  );

test.each(SOUNDS.wavs)("$name gives the same samples on a page, in a worker and in Node", async ({ file }) => {
  const expected = [...(await decodeAudio(file, { sampleRate: 16000 }))];
  expect(await onPage(file, 16000)).toEqual(expected);
  expect(await inWorker(file, 16000)).toEqual(expected);
});

// Opus is decoded at 48 kHz here, and at 16 kHz by libsndfile.
test.each(SOUNDS.compressed)("$name gives what libsndfile reads", async ({ name, file, rate, samples }) => {
  const decoded = await onPage(file, rate);
  // Chromium ends a Vorbis stream half a short block from where libvorbis does.
  expect(Math.abs(decoded.length - samples.length)).toBeLessThanOrEqual(name.includes("VORBIS") ? 128 : 1);
  expect(largestError(decoded, samples.subarray(0, decoded.length))).toBeLessThan(name.includes("OPUS") ? 0.02 : 1e-4);
});

test.each([2000, 44100, 192_000])("a compressed file can be had at %i Hz", async (rate) => {
  const { file, samples } = SOUNDS.compressed.find(({ name }) => name.startsWith("FLAC"));
  const expected = await decodeAudio(wavOf(samples, 16000), { sampleRate: rate });
  const decoded = await onPage(file, rate);
  expect(decoded).toHaveLength(expected.length);
  expect(largestError(decoded, expected)).toBeLessThan(1e-3);
});

test("a file that cannot be decoded is named", async () => {
  const { file } = SOUNDS.compressed.find(({ name }) => name.startsWith("FLAC"));
  const refusal = (pattern) => ({ code: "invalid-input", message: expect.stringMatching(pattern) });
  expect(await onPage(file.subarray(0, 30), 16000)).toEqual(refusal(/is FLAC, and this browser cannot decode it/));
  expect(await onPage([1, 2, 3], 16000)).toEqual(refusal(/no known format/));
  expect(await onPage(wavOf(tone(1, 8, 8), 8000).subarray(0, -4), 16000)).toEqual(refusal(/cut off/));
  expect(await inWorker(file, 16000)).toEqual(refusal(/is FLAC.*in a worker.*on the page/));
});

test("an AudioBuffer is classified by the mean of its channels", async () => {
  const windows = await page.evaluate(async () => {
    const [{ loadModel }, { classifyAudio }] = await Promise.all([import("tensorlane"), import("tensorlane/audio")]);
    const buffer = new AudioBuffer({ length: 3, numberOfChannels: 2, sampleRate: 8000 });
    buffer.copyToChannel(Float32Array.of(0, 1, 0.5), 0);
    buffer.copyToChannel(Float32Array.of(0.5, 0.5, 0), 1);
    const model = await loadModel("/model.tflite");
    return classifyAudio(model, buffer, { sampleRate: 8000, top: 1 }).finally(() => model.dispose());
  });
  expect(windows).toEqual([
    { start: 0, end: 2 / 8000, classes: [{ index: 1, score: 0.75 }] },
    { start: 2 / 8000, end: 3 / 8000, classes: [{ index: 0, score: 0.25 }] },
  ]);
});
