// The saved settings that would change a result, and are not followed. Those that are have variants in tests/torch.
import { expect, test } from "@jest/globals";
import { loadBert } from "tensorlane/bert";
import { failure } from "../support/expectations.js";
import { tinyEncoder, withBert } from "../support/torch-fixtures.js";

const [GENERAL, ENCODER] = ["config_sentence_transformers.json", "sentence_bert_config.json"];
const [CONFIG, TOKENIZER, DENSE] = ["tokenizer_config.json", "tokenizer.json", "2_Dense/config.json"];
const text = (settings) => ({ modality_config: { text: settings } });
const split = (Regex) => ({ pre_tokenizer: { type: "Split", pattern: { Regex }, behavior: "Isolated" } });

async function refusalOf(name, file, settings, others = {}) {
  const folder = tinyEncoder(name, { ...others, [file]: (json) => Object.assign(json, settings) });
  return failure("unsupported-operator", () => loadBert(folder));
}

test.each([
  ["SparseEncoder", "embedder", GENERAL, { model_type: "SparseEncoder" }],
  ["CrossEncoder with modules", "embedder", GENERAL, { model_type: "CrossEncoder" }],
  ["whiten", "embedder", GENERAL, { whiten: true, __version__: { sentence_transformers: "6.10.0" } }],
  ["torch.nn.Softmax", "cross-encoder", GENERAL, { activation_fn: "torch.nn.modules.activation.Softmax" }],
  ["mine.Identity", "cross-encoder", GENERAL, { activation_fn: "mine.Identity" }],
  ["sequence-classification", "cross-encoder", GENERAL, { model_type: "SentenceTransformer" }],
  ["fill-mask", "embedder", ENCODER, { transformer_task: "fill-mask" }],
  ["pooler_output", "embedder", ENCODER, text({ method: "forward", method_output_name: "pooler_output" })],
  ["get_text_features", "embedder", ENCODER, text({ method: "get_text_features" })],
  ["message", "embedder", ENCODER, { modality_config: { message: { method: "forward" } } }],
  ["module_output_name", "embedder", ENCODER, { module_output_name: "sentence_embedding" }],
  ["processing_kwargs", "embedder", ENCODER, { processing_kwargs: { text: { max_length: 5 } } }],
  ["tokenizer_name_or_path", "embedder", ENCODER, { tokenizer_name_or_path: "other" }],
  ["temperature", "embedder", "1_Pooling/config.json", { temperature: 2 }],
  ["token_embeddings", "embedder", "2_Normalize/config.json", { module_input_name: "token_embeddings" }],
  ["order", "embedder", "2_Normalize/config.json", { order: 1 }],
  ["scores", "all-poolings", DENSE, { module_output_name: "scores" }],
  ["use_residual", "all-poolings", DENSE, { use_residual: true }],
  ["scale", "all-poolings", DENSE, { scale: 2 }],
  ["is_causal", "embedder", "config.json", { is_causal: true }],
  ["per_layer_config", "embedder", "config.json", { per_layer_config: { 0: { hidden_act: "relu" } } }],
  ["transformers_weights", "embedder", "config.json", { transformers_weights: "other.safetensors" }],
  ["auto_map", "embedder", CONFIG, { auto_map: { AutoTokenizer: ["mine.Tokenizer", null] } }],
  ["padding_side", "embedder", CONFIG, { padding_side: "left" }],
  ["fast_tokenizer_files", "embedder", CONFIG, { fast_tokenizer_files: ["tokenizer.5.0.json"] }],
  ['"BPE" model', "roberta", CONFIG, { tokenizer_class: "BertTokenizer" }],
])("%s is refused by name", async (word, name, file, settings) => {
  expect(await refusalOf(name, file, settings)).toContain(word);
});

test.each([
  ["padding_side", { padding: { direction: "Left" } }],
  ["Nmt", { normalizer: { type: "Nmt" } }],
  ["UnicodeScripts", { pre_tokenizer: { type: "UnicodeScripts" } }],
  ['"first"', { pre_tokenizer: { type: "Metaspace", replacement: "▁", prepend_scheme: "first" } }],
  ["[[:alpha:]]", split("[[:alpha:]]")],
  ["a++", split("a++")],
  ["regular expression", split("\\bcat")],
  ["dropout", { model: { type: "BPE", vocab: {}, merges: [], dropout: 0.1 } }],
])("%s in tokenizer.json is refused by name", async (word, settings) => {
  const general = { [CONFIG]: '{ "tokenizer_class": "TokenizersBackend" }' };
  expect(await refusalOf("embedder", TOKENIZER, settings, general)).toContain(word);
});

test.each([
  ["a file of its own", { "chat_template.jinja": "{{ messages }}" }],
  [CONFIG, { [CONFIG]: (json) => (json.chat_template = "{{ messages }}") }],
])("a chat template in %s is refused where sentence-transformers would apply it", async (_, changes) => {
  await withBert(tinyEncoder("roberta", changes), {}, async (bert) => {
    expect(await failure("unsupported-operator", () => bert.embed(["cat"]))).toContain("chat_template");
    expect(await bert.classify(["cat"])).toHaveLength(1);
  });
  await withBert(tinyEncoder("reranker", changes), {}, async (bert) => {
    expect(await failure("unsupported-operator", () => bert.classify([["cat", "dog"]]))).toContain("chat_template");
  });
});
