// Prints the words in a WAV file: node transcribe.js FILE [--model REPOSITORY|FOLDER] [--language en]
import { parseArgs } from "node:util";
import { decodeAudio } from "tensorlane/audio";
import { main, printable } from "./terminal.js";
import { load } from "./transformers.js";

const OPTIONS = {
  model: { type: "string", default: "Xenova/whisper-tiny" },
  language: { type: "string", default: "en" },
};
const WHISPER_RATE = 16_000;
const WHISPER_SECONDS = 30;

await main(async () => {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (positionals.length !== 1) throw new Error("Name one WAV file.");
  const sound = await decodeAudio(positionals[0], { sampleRate: WHISPER_RATE });
  const transcribe = await load("automatic-speech-recognition", values.model, "fp32");
  try {
    // A longer sound is cut into windows that overlap, and their texts are joined by their timestamps.
    const windows = { chunk_length_s: WHISPER_SECONDS, return_timestamps: true };
    const isLong = sound.length > WHISPER_SECONDS * WHISPER_RATE;
    const { text } = await transcribe(sound, { language: values.language, ...(isLong && windows) });
    console.log(printable(text.trim()));
  } finally {
    await transcribe.dispose();
  }
});
