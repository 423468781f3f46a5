// A real classifier of sounds, beside LiteRT.
import { expect, test } from "@jest/globals";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { classifyAudio } from "tensorlane/audio";
import { pythonPackages, readRequirements } from "../../scripts/lib/packages.js";
import { corpusModel } from "../support/corpus.js";
import { withModel } from "../support/expectations.js";
import { seeded } from "../support/random.js";
import { largestError, tone, wavOf } from "../support/sounds.js";

const YAMNET = corpusModel("yamnet").path;

/** A second each of a tone and of silence, and a second and a half of noise. */
function soundAt(rate) {
  const random = seeded(1);
  const noise = Array.from({ length: 1.5 * rate }, () => random.real(-0.5, 0.5));
  return Float32Array.from([...tone(440, rate, rate), ...new Float32Array(rate), ...noise]);
}

const classify = (...args) => withModel(YAMNET, {}, (model) => classifyAudio(model, ...args));

test("YAMNet gives each overlapping window the scores that LiteRT does", async () => {
  const requirements = readRequirements(new URL("../peers/requirements.txt", import.meta.url));
  const { python, env } = await pythonPackages("peers", requirements);
  const samples = soundAt(16000);
  const args = [fileURLToPath(new URL("listen.py", import.meta.url)), YAMNET, "7680"];
  const expected = JSON.parse(execFileSync(python, args, { env, input: Buffer.from(samples.buffer), stdio: "pipe" }));

  const windows = await classify(wavOf(samples, 16000), { hop: 0.48, top: Infinity });
  expect(windows).toHaveLength(expected.length);
  expect(windows.at(-1)).toMatchObject({ start: 2.88, end: 3.5 });
  const errors = windows.map(({ classes }, window) => {
    const scores = classes.toSorted((a, b) => a.index - b.index).map(({ score }) => score);
    return largestError(scores, expected[window]);
  });
  // The model rounds its spectrum to 8 bits, so the last bit of a float, which differs among processors, now and then moves
  // a window's scores by a tenth. The other windows are within one of the scores' steps.
  expect(errors.filter((error) => error > 1 / 256).length).toBeLessThanOrEqual(2);
  expect(Math.max(...errors)).toBeLessThan(0.15);
}, 300_000);

test("it hears a file of another rate at the rate in its metadata", async () => {
  const windows = await classify(wavOf(soundAt(44100), 44100), { hop: 1.01, top: 1 });
  const labels = windows.map(({ classes }) => classes[0].label);
  expect(labels.slice(0, 3)).toEqual(["Sine wave", "Silence", expect.stringMatching(/noise|static/i)]);
});
