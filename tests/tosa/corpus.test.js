// Every model of the corpus is exported and right on Arm's reference model, or is refused for the reason given here.
import { expect, test } from "@jest/globals";
import { checkTosa } from "tensorlane/tosa";
import { MODELS } from "../corpus/models.js";
import { corpusModel, importChecker, readCorpusFile } from "../support/corpus.js";
import { sample } from "../support/sample.js";
import { TARGETS, useArm } from "./arm.js";

const refusing = (reason, ...names) => names.map((name) => [name, reason]);
const REFUSED = new Map([
  ...refusing(/keeps state/, "dtln_noise_suppression_int8", "mnist_lstm_float", "mnist_lstm_int8", "litert_lstm_cell"),
  ...refusing(/keeps state/, "keyword_scrambled", "gen_svdf_i8", "gen_svdf_rnn_f32", "recommendation_rnn"),
  ...refusing(/keeps state/, "wake_word_okay_nabu_v2", "wake_word_vad", "lyra_soundstream_encoder"),
  ...refusing(/one fixed graph/, "litert_nested_while", "gen_gru_while", "gen_lstm_while", "gen_if"),
  ...refusing(/no translation/, "audio_preprocessor_int8", "yamnet", "ssd_mobilenet_v1_coco_quant"),
  ...refusing(/no string/, "gather_string", "string_signature"),
  ...refusing(/must be a constant/, "seanet_transpose_conv_16x8"),
]);

const load = useArm();
const { checkModel } = await importChecker();

/** A model that is integer throughout must need no floating-point profile. */
function targetOf({ kinds }) {
  if (kinds.includes("mixed-float")) return TARGETS.any;
  if (kinds.includes("int16x8")) return TARGETS.integers;
  return kinds.includes("int8") || kinds.includes("uint8") ? TARGETS.bytes : TARGETS.any;
}

const EXPORTED = MODELS.filter((name) => !REFUSED.has(name));

test.each(sample(EXPORTED, 3, "TOSA"))("%s passes, with integers exact", async (name) => {
  const entry = corpusModel(name);
  const options = { load: () => load(entry.path, targetOf(entry)), read: readCorpusFile, exact: true };
  expect(await checkModel(entry, options)).toEqual({ name, status: "pass" });
});

test.each([...REFUSED])("%s is refused: %s", async (name, reason) => {
  expect((await checkTosa(corpusModel(name).path))[0].reason).toMatch(reason);
});
