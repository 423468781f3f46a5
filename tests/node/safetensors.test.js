import { expect, test } from "@jest/globals";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadSafetensors } from "tensorlane/graph";
import { expectLoadsAndNegates, failure } from "../support/expectations.js";
import { mutated } from "../support/mutation.js";
import { seeded } from "../support/random.js";
import { filesOf, folderOf, safetensorsFile, tinyEncoder, TORCH } from "../support/torch-fixtures.js";

const entry = (start, end, rest = {}) => ({ dtype: "U8", shape: [end - start], data_offsets: [start, end], ...rest });
const fileOf = (header, size = 4) => safetensorsFile(header, new Uint8Array(size));
const INDEX = "model.safetensors.index.json";

test("each dtype that PyTorch saves is read", async () => {
  const tensors = await loadSafetensors(Buffer.from(TORCH.dtypes, "base64"));
  const { scalar, empty, ...typed } = tensors;
  const stored = {
    bool: [0, 1, 1],
    float16: [0, 0x3c00, 0x5640],
    bfloat16: [0, 0x3f80, 0x42c8],
    complex64: [0, 0, 1, 0, 100, 0],
  };
  expect(Object.keys(typed)).toHaveLength(14);
  for (const [name, { dtype, data, shape }] of Object.entries(typed))
    expect([dtype, shape, Array.from(data, Number)]).toEqual([name, [1, 3], stored[name] ?? [0, 1, 100]]);
  expect([scalar.shape, ...scalar.data, empty.shape, empty.data.length]).toEqual([[], 2.5, [0, 3], 0]);
});

test("a tensor may start anywhere, and have any name", async () => {
  const data = Buffer.concat([Uint8Array.of(7), new Uint8Array(Float64Array.of(1.5).buffer)]);
  for (let padding = 0; padding < 8; padding++) {
    const header = `{"__proto__":${JSON.stringify(entry(0, 1))},"é\\ud83d\\ude00":${JSON.stringify(entry(1, 9, { dtype: "F64", shape: [] }))}}`;
    const tensors = await loadSafetensors(safetensorsFile(header + " ".repeat(padding), data));
    expect(Object.entries(tensors).map(([name, { data }]) => [name, ...data])).toEqual([
      ["__proto__", 7],
      ["é😀", 1.5],
    ]);
  }
});

test("a header whose length starts like JSON is no index", async () => {
  const header = JSON.stringify({ a: entry(0, 4) }).padEnd(0x227b);
  expect(Object.keys(await loadSafetensors(fileOf(header)))).toEqual(["a"]);
});

test("shards are found through their index, or given as an array", async () => {
  const [folder, files] = [tinyEncoder("tagger"), filesOf("tagger")];
  const places = JSON.parse(files[INDEX]).weight_map;
  const shards = [...new Set(Object.values(places))].map((name) => new Blob([files[name]]));
  expect(shards.length).toBeGreaterThan(1);
  for (const source of [join(folder, INDEX), pathToFileURL(join(folder, INDEX)), shards]) {
    let last;
    const tensors = await loadSafetensors(source, { onProgress: ({ loaded }) => (last = loaded) });
    expect(Object.keys(tensors).sort()).toEqual(Object.keys(places).sort());
    expect(last).toBe(shards.reduce((sum, { size }) => sum + size, 0));
  }
  expect(await failure("invalid-model", () => loadSafetensors([shards[0], shards[0]]))).toMatch(/repeats the tensor/);
  expect(await failure("invalid-model", () => loadSafetensors(files[INDEX]))).toMatch(/by its path or URL/);
});

test.each([
  [{ a: "../one.safetensors" }, /not a file within its folder/],
  [{ a: "/one.safetensors" }, /not a file within its folder/],
  [{ a: "file:one.safetensors" }, /not a file within its folder/],
  [{ a: "one.safetensors", b: "one.safetensors" }, /lists the tensor "b"/],
  [{ a: 1 }, /needs a "weight_map"/],
  [undefined, /needs a "weight_map"/],
])("an index of %j is refused", async (places, message) => {
  const folder = folderOf({
    [INDEX]: JSON.stringify({ metadata: {}, weight_map: places }),
    "one.safetensors": fileOf({ a: entry(0, 4) }),
  });
  expect(await failure("invalid-model", () => loadSafetensors(join(folder, INDEX)))).toMatch(message);
});

const withLength = (length) => Buffer.concat([new Uint8Array(BigUint64Array.of(length).buffer), Buffer.from("{}")]);

test.each([
  [/gap of 1 bytes before the tensor "b"/, fileOf({ a: entry(0, 1), b: entry(2, 4) })],
  [/gap of 1 bytes before the tensor "a"/, fileOf({ a: entry(1, 4) })],
  [/gap of 1 bytes after the last/, fileOf({ a: entry(0, 3) })],
  [/"b" overlaps/, fileOf({ a: entry(0, 3), b: entry(2, 4) })],
  [/"b" overlaps/, fileOf({ a: entry(0, 4), b: entry(0, 4) })],
  [/cut off: it has 4 of its tensors' 5 bytes/, fileOf({ a: entry(0, 5) })],
  [/"a": float32\[2\] needs 8 bytes, not 4/, fileOf({ a: entry(0, 4, { dtype: "F32", shape: [2] }) })],
  [/"a": its offsets cannot be \[4,0\]/, fileOf({ a: entry(4, 0, { shape: [4] }) })],
  [/"a": its offsets cannot be \[-4,0\]/, fileOf({ a: entry(-4, 0) })],
  [/"a".*-2/, fileOf({ a: entry(0, 4, { shape: [-2, -2] }) })],
  [/"a": "dtype" is missing/, fileOf({ a: entry(0, 4, { dtype: undefined }) })],
  [/two tensors are named "a"/, fileOf(`{"a":${JSON.stringify(entry(0, 2))},"a":${JSON.stringify(entry(2, 4))}}`)],
  [/malformed/, fileOf({ a: entry(0, 4, { shape: [4.5] }) })],
  [
    /two tensors are named "a"/,
    fileOf(`{"a":${JSON.stringify(entry(0, 2))},"\\u0061":${JSON.stringify(entry(2, 4))}}`),
  ],
  [/"a": "shape" must be a list/, fileOf({ a: entry(0, 4, { shape: ["4"] }) })],
  [/"a": it must be an object/, fileOf({ a: null })],
  [/pair of surrogates/, fileOf({ "\ud83d": entry(0, 4) })],
  [/malformed/, fileOf(`{"a":{"dtype":"U8","shape":[4e0],"data_offsets":[0,4]}}`)],
  [/malformed/, fileOf(`{"a":${"[".repeat(100_000)}`)],
  [/header of 100000001 bytes. The format allows/, withLength(100_000_001n)],
  [/header of 18446744073709551615 bytes/, withLength(2n ** 64n - 1n)],
  [/cut off within its header/, withLength(3n)],
  [/not a safetensors file/, new Uint8Array(0)],
  [/Git LFS pointer/, Buffer.from("version https://git-lfs.github.com/spec/v1\n")],
  [/HTML page/, Buffer.from("<!DOCTYPE html><html>")],
  [/PyTorch's .bin/, Buffer.from("PK\x03\x04 and so on")],
])("a damaged file is refused: %s", async (message, file) => {
  expect(await failure("invalid-model", () => loadSafetensors(file))).toMatch(message);
  await expectLoadsAndNegates();
});

test("what we cannot hold is refused by name", async () => {
  const load = (rest) => () => loadSafetensors(fileOf({ a: entry(0, 4, rest) }));
  expect(await failure("unsupported-operator", load({ dtype: "F8_E4M3" }))).toMatch(/"a".*"F8_E4M3"/);
  await failure("limit-exceeded", load({ shape: [2 ** 32, 2 ** 32] }));
  await failure("limit-exceeded", load({ shape: [0, 2 ** 32] }));
  await failure("limit-exceeded", load({ shape: [4, ...Array(8).fill(1)] }));
  await failure("limit-exceeded", () => loadSafetensors(fileOf({ __metadata__: Array(2e6).fill(0) }, 0)));
  await failure("invalid-model", () => loadSafetensors(Array(1)));
  await failure("invalid-option", () => loadSafetensors(fileOf({}), { backend: "wasm" }));
});

test("a header that is damaged at random is refused, or its tensors cover the data", async () => {
  const random = seeded(1);
  const odd = {
    __metadata__: { a: '\n\\":' },
    "é😀": entry(0, 2, { dtype: "BF16", shape: [] }),
    b: entry(2, 2, { shape: [0, 2 ** 31 - 1] }),
  };
  const seeds = [fileOf(odd, 2), ...[TORCH.dtypes, TORCH.layers[0].file].map((file) => Buffer.from(file, "base64"))];
  const tokens = [...'{}[]",:\\-019 ', "null", "1e9", "4294967296", "\\ud83d", "\xff", "F64", "[]", "{}"];
  const outcomes = new Set();
  for (let round = 0; round < 4000; round++) {
    const seed = random.pick(...seeds);
    const end = 8 + seed.readUInt32LE(0);
    const [header, data] = [mutated(random, seed.subarray(8, end), { first: 1, tokens }), seed.subarray(end)];
    const file = Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(header.length)).buffer), header, data]);
    const tensors = await loadSafetensors(file).catch((error) => void outcomes.add(error.code ?? error));
    if (!tensors) continue;
    outcomes.add("read");
    const declared = JSON.parse(header.toString());
    let covered = 0;
    for (const [name, tensor] of Object.entries(tensors)) {
      const { buffer, byteOffset, byteLength, length } = tensor.data;
      expect(Buffer.from(buffer, byteOffset, byteLength).equals(data.subarray(...declared[name].data_offsets))).toBe(
        true,
      );
      expect(length).toBe(tensor.shape.reduce((a, b) => a * b, tensor.dtype === "complex64" ? 2 : 1));
      covered += byteLength;
    }
    expect(covered).toBe(data.length);
  }
  expect(outcomes).toEqual(new Set(["read", "invalid-model", "unsupported-operator", "limit-exceeded"]));
});
