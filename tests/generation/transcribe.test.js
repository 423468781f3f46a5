// The transcription example, as a child process.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { killPrograms, startExample } from "../examples/programs.js";
import { sample } from "../support/sample.js";
import { PATIENCE_MS } from "./child.js";
import { modelFolder } from "./folders.js";
import { shareHeard, speechFile } from "./speech.js";

const scratch = mkdtempSync(join(tmpdir(), "tensorlane-transcribe-"));
let folder, speech;
beforeAll(async () => {
  folder = await modelFolder("whisper-published");
  speech = new Float32Array(new Uint8Array(readFileSync(await speechFile())).buffer);
}, PATIENCE_MS);
afterEach(killPrograms);
afterAll(() => rmSync(scratch, { recursive: true }));

/** Gives a WAV file with so many seconds of the speech, repeated if need be. Only its last channel is not silent. */
function wav({ seconds, rate, channels, bytes }) {
  const [frames, frameSize] = [seconds * rate, channels * bytes];
  const file = Buffer.alloc(44 + frames * frameSize);
  file.write("RIFF....WAVEfmt ");
  file.write("data", 36);
  const longs = { 4: file.length - 8, 16: 16, 24: rate, 28: rate * frameSize, 40: file.length - 44 };
  for (const [at, value] of Object.entries(longs)) file.writeUInt32LE(value, Number(at));
  const shorts = { 20: 1, 22: channels, 32: frameSize, 34: 8 * bytes };
  for (const [at, value] of Object.entries(shorts)) file.writeUInt16LE(value, Number(at));
  for (let frame = 0; frame < frames; frame++) {
    const value = speech[Math.round((frame * 16_000) / rate) % speech.length];
    file.writeIntLE(Math.round(value * 2 ** (8 * bytes - 2)), 44 + (frame + 1) * frameSize - bytes, bytes);
  }
  return file;
}

function transcribe(contents, options = ["--model", folder]) {
  const path = join(scratch, "sound.wav");
  writeFileSync(path, contents);
  return startExample("generation/transcribe.js", [path, ...options]).ended;
}

test(
  "with no options, it fetches its model and transcribes 16 bits of stereo at 44.1 kHz",
  async () => {
    const { status, stdout } = await transcribe(wav({ seconds: 30, rate: 44_100, channels: 2, bytes: 2 }), []);
    expect(shareHeard(stdout)).toBeGreaterThan(0.9);
    expect(status).toBe(0);
  },
  PATIENCE_MS,
);

const FORMATS = [
  { rate: 8000, channels: 1, bytes: 2 },
  { rate: 16_000, channels: 1, bytes: 4 },
  { rate: 96_000, channels: 6, bytes: 3 },
];

test.each(sample(FORMATS, 3, "WAV formats"))(
  "it hears $channels channel(s) of $bytes bytes at $rate Hz",
  async (format) => {
    expect((await transcribe(wav({ seconds: 3, ...format }))).stdout).toMatch(
      /^The weather is lovely today\W+we walked/i,
    );
  },
);

test("it hears all of a sound that is longer than Whisper's window", async () => {
  const { stdout } = await transcribe(wav({ seconds: 37, rate: 22_050, channels: 1, bytes: 2 }));
  expect(stdout).toMatch(/lovely today.*good book.*lovely today.*sun went down/is);
});

test.each([
  ["text", () => "These are not samples.", "is text, not a sound"],
  ["no samples", () => wav({ seconds: 0, rate: 8000, channels: 1, bytes: 2 }), "has no samples"],
])("a file with %s is an error of one line", async (_title, contents, message) => {
  const { status, stderr } = await transcribe(contents());
  expect(stderr).toMatch(new RegExp(`^error: .*${message}.*\n$`));
  expect(status).toBe(1);
});
