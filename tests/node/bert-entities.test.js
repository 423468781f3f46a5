// The offsets and entities for which Python has no answer, or a wrong one. tests/torch has the others.
import { describe, expect, test } from "@jest/globals";
import { loadSafetensors } from "tensorlane/graph";
import { filesOf, safetensorsFile, tinyEncoder, TORCH, variantFolder, withBert } from "../support/torch-fixtures.js";

/** Gives each of a text's own tokens, with the part of the text that it stands for. */
async function partsOf(folder, text) {
  const [{ tokens, offsets }] = await withBert(folder, {}, (bert) => bert.tokenize([text]));
  return tokens.map((token, index) => `${token}=${text.slice(...offsets[index])}`).slice(1, -1);
}

describe("offsets", () => {
  test("index the string, also after an emoji and half of one", async () => {
    const parts = await partsOf(tinyEncoder("embedder"), "😍 \ud83d Était chating");
    expect(parts).toEqual(["😍=😍", "etait=Était", "chat=chat", "##ing=ing"]);
  });

  test("are not shifted when a character map drops the start of a text", async () => {
    expect(await partsOf(tinyEncoder("unigram"), "\x01\x01the cat")).toEqual(["▁the=the", "▁cat=cat"]);
  });

  test("are not shifted by the bytes of a prefix", async () => {
    const variant = TORCH.variants.find(({ name }) => name.startsWith("a prefix and some bytes"));
    const parts = await partsOf(variantFolder(variant), "tie cat");
    expect(parts).toEqual(["t=t", "<0x23>=i", "<0x23>=i", "<0x69>=i", "##e=e", "cat=cat"]);
  });
});

/**
 * Makes a tagger that labels a token by its spelling alone, and any other token "O". Its blocks add nothing, and the
 * embedding of a token is 1 at the index of its label.
 */
async function taggerOf(name, labelsByToken) {
  const labels = [...new Set(["O", ...Object.values(labelsByToken)])];
  const { vocab } = JSON.parse(filesOf(name)["tokenizer.json"]).model;
  const tokens = Array.isArray(vocab)
    ? vocab.map(([token]) => token)
    : Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  const shards = Object.entries(filesOf(name)).flatMap(([path, bytes]) =>
    path.endsWith(".safetensors") ? [bytes] : [],
  );
  const shapes = Object.entries(await loadSafetensors(shards)).map(([key, { shape }]) => [key, shape]);
  const all = {
    ...Object.fromEntries(shapes),
    "classifier.weight": [labels.length, 16],
    "classifier.bias": [labels.length],
  };
  const valueOf = (key, row, column) => {
    if (key.includes("word_embeddings")) return column === labels.indexOf(labelsByToken[tokens[row]] ?? "O");
    return key === "classifier.weight" ? row === column : key.endsWith("LayerNorm.weight");
  };
  const [header, data] = [{}, []];
  for (const [key, shape] of Object.entries(all)) {
    const [[rows, columns = 1], start] = [shape, 4 * data.length];
    for (let at = 0; at < rows * columns; at++) data.push(Number(valueOf(key, Math.floor(at / columns), at % columns)));
    header[key] = { dtype: "F32", shape, data_offsets: [start, 4 * data.length] };
  }
  return tinyEncoder(name, {
    "model.safetensors": safetensorsFile(header, new Uint8Array(Float32Array.from(data).buffer)),
    "config.json": (json) =>
      Object.assign(json, { architectures: ["ForTokenClassification"], id2label: { ...labels } }),
  });
}

async function entitiesOf(name, labelsByToken, text) {
  const [found] = await withBert(await taggerOf(name, labelsByToken), {}, (bert) => bert.entities([text]));
  for (const entity of found) expect(text.slice(entity.start, entity.end)).toBe(entity.text);
  return found.map((entity) => `${entity.label}=${entity.text}`);
}

describe("entities", () => {
  test.each([
    ["BIO", { a: "B-X", b: "I-X", c: "I-Y" }, "a b b a c z b", ["X=a b b", "X=a", "Y=c", "X=b"]],
    ["BIOES", { a: "B-X", b: "I-X", e: "E-X", s: "S-X" }, "a b e b s s a e", ["X=a b e", "X=b", "X=s", "X=s", "X=a e"]],
    ["BILOU", { a: "B-X", l: "L-X", u: "U-X" }, "a l l u", ["X=a l", "X=l", "X=u"]],
    ["bare labels", { a: "NOUN", b: "geo-loc" }, "a a b", ["NOUN=a a", "geo-loc=b"]],
  ])("are read from %s", async (_, labels, text, expected) => {
    expect(await entitiesOf("embedder", labels, text)).toEqual(expected);
  });

  test("are whole words, with the label of the first token and an accent that was stripped", async () => {
    const labels = { chat: "B-X", "##ing": "B-Y" };
    expect(await entitiesOf("embedder", labels, "chating thing chate\u0301.")).toEqual(["X=chating", "X=chate\u0301"]);
  });

  test("leave out punctuation and spaces where the vocabulary does not mark words", async () => {
    const unigrams = { "▁Berlin": "B-X", "▁cat": "I-X", 北京: "B-Y" };
    const found = await entitiesOf("unigram", unigrams, "in Berlins, the Berlin cat. カ北京カ");
    expect(found).toEqual(["X=Berlins", "X=Berlin cat", "Y=北京"]);
    const bytes = { Ġcat: "B-X", cat: "I-X", Ġ: "B-Y" };
    expect(await entitiesOf("roberta", bytes, "the cats\ncat, the Ünï𝐀.")).toEqual(["X=cats\ncat", "Y=Ünï𝐀"]);
  });

  test("are not cut by the edges of windows", async () => {
    const name = `a${" b".repeat(6)} chating`;
    const found = await entitiesOf("embedder", { a: "B-X", b: "I-X", chat: "I-X" }, `${name} the `.repeat(40));
    expect(found).toEqual(Array(40).fill(`X=${name}`));
  });
});
