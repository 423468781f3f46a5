import { describe, expect, jest, test } from "@jest/globals";
import { pathToFileURL } from "node:url";
import { loadBert } from "tensorlane/bert";
import { expectLoadsAndNegates, failure } from "../support/expectations.js";
import { startServer } from "../support/server.js";
import {
  filesOf,
  folderOf,
  tinyEncoder,
  TORCH,
  variantFolder,
  withHeader,
  withBert,
} from "../support/torch-fixtures.js";
import { errorOf, floatsOf, tryEncoder } from "../support/torch-trials.js";

const NAMES = Object.keys(TORCH.encoders);

async function expectPython(name, folder, options = {}, answers = TORCH.encoders[name]) {
  const { miscut, hidden, logits, embedding } = await withBert(folder, options, (bert) => {
    expect(bert.maxTokens).toBe(answers.maxTokens);
    return tryEncoder(bert, answers);
  });
  expect(miscut).toEqual([]);
  for (const error of [hidden, logits, embedding]) expect(error).toBeLessThan(2e-5);
}

const asOnWindows = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, bytes]) => [
      path,
      path.endsWith(".safetensors") || !bytes ? bytes : `\ufeff${bytes.toString().replaceAll("\n", "\r\n")}`,
    ]),
  );

describe.each(NAMES)("the tiny %s", (name) => {
  test("matches Python", () => expectPython(name, tinyEncoder(name)));

  test("matches Python when saved on Windows, with and without tokenizer.json", async () => {
    await expectPython(name, folderOf(asOnWindows(filesOf(name))));
    if (filesOf(name)["vocab.txt"] ?? filesOf(name)["vocab.json"])
      await expectPython(name, folderOf(asOnWindows({ ...filesOf(name), "tokenizer.json": undefined })));
  });

  test("is close in int8", async () => {
    const found = await withBert(tinyEncoder(name), { weights: "int8" }, (bert) =>
      tryEncoder(bert, TORCH.encoders[name]),
    );
    expect(found.cosine).toBeGreaterThan(0.99);
    expect(found.hidden).toBeGreaterThan(1e-4);
  });
});

test.each(TORCH.variants)("it matches Python with $name", (variant) =>
  expectPython(variant.base, variantFolder(variant), {}, variant),
);

test.each([{ backend: "reference" }, { worker: true }, { threads: 3, concurrency: 2 }])("it runs with %j", (options) =>
  expectPython("tagger", pathToFileURL(tinyEncoder("tagger")), options),
);

test.each(["stored", "int8"])("with %s weights, an embedding does not depend on its batch", (weights) =>
  withBert(tinyEncoder("roberta"), { weights }, async (bert) => {
    const texts = Array.from({ length: 150 }, (_, index) => `${index}${" the cat".repeat((index * 7) % 23)}`);
    const together = await bert.embed(texts);
    const alone = await Promise.all(texts.map((text) => bert.embed([text])));
    expect(Math.max(...alone.map(([vector], index) => errorOf(vector, together[index])))).toBeLessThan(1e-6);
    expect(await bert.embed([])).toEqual([]);
  }),
);

test("embed reports its progress after each batch, and can be aborted from there", () =>
  withBert(tinyEncoder("embedder"), {}, async (bert) => {
    // A batch has 512 tokens, and each of these texts has 16.
    const texts = Array(70).fill("cat ".repeat(14));
    const onProgress = jest.fn();
    await bert.embed(texts, { onProgress });
    expect(onProgress.mock.calls).toEqual([32, 64, 70].map((done) => [{ done, total: 70 }]));

    const controller = new AbortController();
    const abort = jest.fn(() => controller.abort("enough"));
    await expect(bert.embed(texts, { signal: controller.signal, onProgress: abort })).rejects.toBe("enough");
    expect(abort).toHaveBeenCalledTimes(1);
    await failure("invalid-option", () => bert.embed(texts, { onProgress: true }));
  }));

describe("classify", () => {
  const softmax = (logits) => logits.map((each) => Math.exp(each) / logits.reduce((sum, x) => sum + Math.exp(x), 0));
  const sigmoid = (logits) => logits.map((each) => 1 / (1 + Math.exp(-each)));
  const same = (logits) => logits;

  test.each([
    ["distilled", {}, softmax],
    ["distilled", { problem_type: "multi_label_classification" }, sigmoid],
    ["distilled", { problem_type: "regression" }, same],
    ["distilled", { sentence_transformers: { activation_fn: "torch.nn.modules.activation.Sigmoid" } }, sigmoid],
    ["reranker", {}, sigmoid],
    ["reranker", { sbert_ce_default_activation_function: "torch.nn.modules.linear.Identity" }, same],
  ])("scores the %s with %j", (name, settings, score) =>
    withBert(tinyEncoder(name, { "config.json": (config) => Object.assign(config, settings) }), {}, async (bert) => {
      const { labels, inputs } = TORCH.encoders[name];
      const expected = score(floatsOf(inputs[0].head.logits));
      const [result] = await bert.classify([inputs[0].input]);
      expect([bert.head, bert.labels]).toEqual(["sequence", labels]);
      expect(errorOf(result.scores, expected)).toBeLessThan(2e-5);
      expect(result).toMatchObject({
        label: labels[expected.indexOf(Math.max(...expected))],
        score: Math.max(...result.scores),
      });
    }),
  );

  test("labels a text's own tokens", () =>
    withBert(tinyEncoder("tagger"), {}, async (bert) => {
      const [tokens, none] = await bert.classify([["the chating", "[SEP] §"], ""]);
      const expected = ["1 the", "2 chat", "3 ##ing", "5 [SEP]", "6 [UNK]"];
      expect([bert.head, tokens.map(({ index, token }) => `${index} ${token}`), none]).toEqual(["token", expected, []]);
    }));
});

test("a folder is found under a URL, behind a hub's page, and on a server that answers every path", async () => {
  const files = filesOf("all-poolings");
  const under = (prefix) => Object.entries(files).map(([path, bytes]) => [prefix + path, bytes]);
  const routes = Object.fromEntries(
    ["/plain/", "/owner/name/resolve/main/", "/owner/name/resolve/v2/sub/"].flatMap(under),
  );
  const server = await startServer({ routes });
  const queries = new Set();
  const fetchOrPage = async (url, init) => {
    queries.add(new URL(url).search);
    const response = await fetch(url, init);
    return response.ok ? response : new Response("<!DOCTYPE html>\n<title>App</title>");
  };
  try {
    for (const path of ["/plain", "/plain/", "/owner/name", "/owner/name/tree/v2/sub"])
      await expectPython("all-poolings", server.url + path);
    const progress = [];
    await expectPython("all-poolings", `${server.url}/plain?key=1`, {
      fetch: fetchOrPage,
      onProgress: (each) => progress.push(each),
    });
    const { length } = files["model.safetensors"];
    expect([[...queries], progress.at(-1)]).toEqual([["?key=1"], { loaded: length, total: length }]);

    expect(await failure("fetch-failed", () => loadBert(`${server.url}/none`))).toMatch(/none\/config.json.*404/);
    expect(await failure("fetch-failed", () => loadBert(`${server.url}/none`, { fetch: fetchOrPage }))).toMatch(
      /HTML page/,
    );
    routes["/plain/modules.json"] = (_, response) => response.writeHead(500).end();
    expect(await failure("fetch-failed", () => loadBert(`${server.url}/plain`))).toMatch(/modules.json.*500/);
  } finally {
    await server.close();
  }
});

test("the wasm is asked for before the weights have arrived", () =>
  jest.isolateModulesAsync(async () => {
    const { configure } = await import("tensorlane");
    const { loadBert } = await import("tensorlane/bert");
    const events = [];
    configure({ locateFile: (name) => void (name.endsWith(".wasm") && events.push("wasm")) });
    const bert = await loadBert(tinyEncoder("embedder"), { threads: 1, onProgress: () => events.push("weights") });
    await bert.dispose();
    expect([...new Set(events)]).toEqual(["wasm", "weights"]);
  }));

describe("a folder is refused by name", () => {
  const config = (settings) => ({ "config.json": (json) => Object.assign(json, settings) });
  const header = (change) => ({ "model.safetensors": withHeader(filesOf("embedder")["model.safetensors"], change) });
  const general = '{ "tokenizer_class": "TokenizersBackend" }';
  const name = "encoder.layer.1.output.dense.weight";

  test.each([
    [/architecture "deberta-v2" is not supported/, config({ model_type: "deberta-v2" })],
    [/relative_attention_num_buckets/, config({ model_type: "mpnet", relative_attention_num_buckets: 64 })],
    [/activation "mish"/, config({ hidden_act: "mish" })],
    [/"relative_key"/, config({ position_embedding_type: "relative_key" })],
    [
      /tokenizer "BertJapaneseTokenizer"/,
      { ...config({ tokenizer_class: "BertJapaneseTokenizer" }), "tokenizer_config.json": "{}" },
    ],
    [/split_special_tokens/, { "tokenizer_config.json": '{ "split_special_tokens": true }' }],
    [/"\[MASK\]" is a single_word/, { "tokenizer.json": (json) => (json.added_tokens[4].single_word = true) }],
    [/"tokenizer_args"/, { "sentence_bert_config.json": '{ "tokenizer_args": { "do_lower_case": false } }' }],
    [
      /activation_fn "torch.nn.Tanh"/,
      config({
        architectures: ["BertForSequenceClassification"],
        sentence_transformers: { activation_fn: "torch.nn.Tanh" },
      }),
    ],
    [/is_decoder/, config({ is_decoder: true })],
    [/auto_map/, config({ auto_map: {} })],
    [
      /"sentence_transformers.models.LSTM"/,
      { "modules.json": (list) => (list[2].type = "sentence_transformers.models.LSTM") },
    ],
    [/pooling "median"/, { "1_Pooling/config.json": '{ "pooling_mode": "median" }' }],
    [
      /"BertJapaneseTokenizer"/,
      { "tokenizer.json": undefined, "tokenizer_config.json": '{ "tokenizer_class": "BertJapaneseTokenizer" }' },
    ],
  ])("as unsupported: %s", async (message, changes) => {
    expect(await failure("unsupported-operator", () => loadBert(tinyEncoder("embedder", changes)))).toMatch(message);
  });

  test.each([
    [/"encoder.layer.1.output.dense.weight" is missing/, header((all) => ((all.other = all[name]), delete all[name]))],
    [
      /"encoder.layer.1.output.dense.weight" has the shape \[24,16\].*\[16,24\]/,
      header((all) => all[name].shape.reverse()),
    ],
    [/output.dense.weight" must hold floats, not int32/, header((all) => (all[name].dtype = "I32"))],
    [/"encoder.layer.2.attention.self.query.weight" is missing/, config({ num_hidden_layers: 1e9 })],
    [/"classifier.weight" is missing/, config({ architectures: ["BertForTokenClassification"] })],
    [/"hidden_size" in .*config.json must be a whole number/, config({ hidden_size: "16" })],
    [/16 features do not make 3 heads/, config({ num_attention_heads: 3 })],
    [/config.json is not valid JSON/, { "config.json": "{ // a comment" }],
    [/config.json is not UTF-8/, { "config.json": Buffer.from("\ufeff{}", "utf16le") }],
    [/"id2label" in .* lacks "0"/, config({ architectures: ["BertForTokenClassification"], id2label: { 1: "a" } })],
    [/limit of 2 tokens leaves no room/, { "tokenizer_config.json": '{ "model_max_length": 2 }' }],
    [/no model.safetensors/, { "model.safetensors": undefined }],
    [/Git LFS pointer/, { "model.safetensors": "version https://git-lfs.github.com/spec/v1\n" }],
    [/no tokenizer/, { "tokenizer.json": undefined, "vocab.txt": undefined }],
    [/tokenizer is not valid/, { "tokenizer.json": "{}" }],
    [
      /"normalizer" in .* lacks "type"/,
      { "tokenizer_config.json": general, "tokenizer.json": (json) => delete json.normalizer.type },
    ],
    [/lists no Pooling/, { "modules.json": (list) => list.splice(1) }],
    [/not a file within its folder/, { "modules.json": (list) => (list[1].path = "../1_Pooling") }],
  ])("as invalid: %s", async (message, changes) => {
    expect(await failure("invalid-model", () => loadBert(tinyEncoder("embedder", changes)))).toMatch(message);
    await expectLoadsAndNegates();
  });
});

test("a token that has no embedding is an error, and the model goes on working", () =>
  withBert(tinyEncoder("embedder", { "tokenizer.json": (json) => (json.model.vocab.dog = 9999) }), {}, async (bert) => {
    expect(await failure("invalid-model", () => bert.embed(["dog"]))).toMatch(/"dog"/);
    expect(await bert.embed(["cat"])).toHaveLength(1);
  }));

test.each([
  [/tokenizer is not valid/, (template) => delete template.pair],
  [/more types of token than the model's 2/, (template) => (template.pair[3].Sequence.type_id = 5)],
])("a pair that the template cannot make is an error: %s", async (message, change) => {
  const folder = tinyEncoder("reranker", {
    "tokenizer.json": (json) => change(json.post_processor),
    "tokenizer_config.json": '{ "tokenizer_class": "TokenizersBackend", "model_input_names": ["token_type_ids"] }',
  });
  const classify = () => withBert(folder, {}, (bert) => bert.classify([["a", "b"]]));
  expect(await failure("invalid-model", classify)).toMatch(message);
});

test("a wrong call is refused", async () => {
  await failure("invalid-option", () => loadBert(".", { weights: "int4" }));
  await failure("invalid-model", () => loadBert(new Uint8Array(8)));
  expect(await failure("fetch-failed", () => loadBert("no-such-folder"))).toMatch(/no-such-folder\/config.json/);
  await withBert(tinyEncoder("embedder"), {}, async (bert) => {
    expect(await failure("invalid-input", () => bert.embed("A cat."))).toMatch(/array of texts/);
    expect(await failure("invalid-input", () => bert.embed(["a", ["b", "c"]]))).toMatch(/text 1 must be a string,/);
    expect(await failure("invalid-input", () => bert.encode([["a", "b", "c"]]))).toMatch(/or a pair/);
    expect(await failure("invalid-model", () => bert.classify(["a"]))).toMatch(/no head/);
    expect(await failure("invalid-model", () => bert.entities(["a"]))).toMatch(
      /"BertModel", is not a token classifier/,
    );
    expect(await failure("invalid-input", () => bert.tokenize([["a", "b"]]))).toMatch(/text 0 must be a string,/);
    await failure("invalid-option", () => bert.embed(["a"], { prompt: 1 }));
    await failure("invalid-option", () => bert.tokenize(["a"], { prompt: "q: " }));
    await failure("invalid-option", () => bert.embed(["a"], { pooling: "cls" }));
    await failure("invalid-option", () => bert.embed(["a"], { onTruncated: true }));
  });
});

test("a long call lets a timer abort it, and dispose waits for calls that it accepted", async () => {
  const bert = await loadBert(tinyEncoder("embedder"));
  const controller = new AbortController();
  setTimeout(() => controller.abort("enough"));
  await expect(bert.embed(Array(1e6).fill("the cat"), { signal: controller.signal })).rejects.toBe("enough");
  await expect(loadBert(tinyEncoder("embedder"), { signal: controller.signal })).rejects.toBe("enough");

  const accepted = bert.embed(Array(500).fill("the cat"));
  await Promise.all([bert.dispose(), bert.dispose()]);
  expect((await accepted)[499]).toHaveLength(bert.dimensions);
  await failure("disposed", () => bert.embed(["a"]));
});
