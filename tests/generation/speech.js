// Makes half a minute of speech with a piper voice.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { cached, digestOfFiles } from "../../scripts/lib/cache.js";
import { piper } from "../onnx/models/catalog.js";
import { requirements, runPython } from "../onnx/python.js";

export const SENTENCES = [
  "The weather is lovely today.",
  "We walked along the river until the sun went down.",
  "My brother wanted to buy some bread and a bottle of milk.",
  "The shop was already closed when we came to the village.",
  "A friendly woman showed us the way to the station.",
  "The last train was late and nobody seemed to mind.",
  "We sat by the window and watched the lights go by.",
  "It was almost midnight when we opened the front door.",
  "Tomorrow we will stay at home and read a good book.",
];

/** Gives the path of a file with 30 seconds of float32 samples at 16 kHz. */
export async function speechFile() {
  const voice = await piper();
  const key = [
    SENTENCES,
    voice,
    requirements,
    digestOfFiles("tests/onnx/models/media.py", "tests/onnx/models/read_aloud.py"),
  ];
  const folder = await cached("generation-speech", key, (target) => {
    const spell = (text) =>
      `${execFileSync("espeak-ng", ["-q", "--ipa", "-v", "en-us", text], { encoding: "utf8" }).trim()}.`;
    return runPython("models/read_aloud.py", join(target, "speech.f32"), voice, ...SENTENCES.map(spell));
  });
  return join(folder, "speech.f32");
}

const wordsOf = (text) => text.toLowerCase().match(/[a-z]+/g) ?? [];

/** The share of the speech's distinct words that a transcript has. */
export function shareHeard(transcript) {
  const [spoken, heard] = [SENTENCES.join(" "), transcript].map((text) => new Set(wordsOf(text)));
  return [...spoken].filter((word) => heard.has(word)).length / spoken.size;
}
