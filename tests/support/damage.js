// Damages a TFLite file where it matters. Most changes of a random byte fall in the weights, or die at the verifier.
import { TensorlaneError } from "tensorlane";
import { arrayTypes } from "./cases.js";
import { withModel } from "./expectations.js";
import { seeded } from "./random.js";

/** What a table's fields hold, by their numbers: the bytes of a scalar, `[bytes]` or `[table]` for a vector, or a table. */
const OPTIONS = Object.fromEntries(Array.from({ length: 8 }, (_, field) => [field, "option"]));
const QUANTIZATION = { 2: [4], 3: [8], 6: 4 };
const SPARSITY = { 0: [4], 1: [4], 2: [{ 0: 1, 1: 4, 3: { 0: [1] }, 5: { 0: [1] } }] };
const TENSOR = { 0: [4], 1: 1, 2: 4, 4: QUANTIZATION, 5: 1, 6: SPARSITY, 7: [4] };
const OPERATOR = { 0: 4, 1: [4], 2: [4], 3: 1, 4: OPTIONS, 5: [1], 8: [4] };
const PORT = { 1: 4 };
const MODEL = {
  1: [{ 0: 1, 3: 4 }],
  2: [{ 0: [TENSOR], 1: [4], 2: [4], 3: [OPERATOR] }],
  4: [{ 0: [4] }],
  6: [{ 1: 4 }],
  7: [{ 0: [PORT], 1: [PORT], 4: 4 }],
};
/** The first numbers of a constant may be sizes, axes or indices. Later ones are weights. */
const MOST_ELEMENTS = 8;
const EDGES = [0, 1, -1, 2, 3, 7, 127, 255, 1024, 65536, 2 ** 31 - 1, -(2 ** 31), 0x7f800000, 0x7fc00000];

/** The places of the file's numbers, as `[offset, bytes]`, in one list for each kind of field. */
export function findNumbers(file) {
  const view = new DataView(file.buffer, file.byteOffset, file.length);
  const follow = (at) => at + view.getUint32(at, true);
  const kinds = new Map();
  function note(path, at, bytes) {
    if (at + bytes > file.length) return;
    if (!kinds.has(path)) kinds.set(path, []);
    kinds.get(path).push([at, bytes]);
  }
  function visitVector(path, vector, element) {
    const length = view.getUint32(vector, true);
    note(`${path} length`, vector, 4);
    if (typeof element === "number") {
      for (let i = 0; i < Math.min(length, MOST_ELEMENTS); i++) note(path, vector + 4 + i * element, element);
    } else {
      for (let i = 0; i < length; i++) visitTable(path, follow(vector + 4 + 4 * i), element);
    }
  }
  function visitTable(path, table, fields) {
    const vtable = table - view.getInt32(table, true);
    for (const [field, kind] of Object.entries(fields)) {
      const entry = 4 + 2 * field;
      const offset = entry < view.getUint16(vtable, true) && view.getUint16(vtable + entry, true);
      if (!offset) continue;
      const [name, at] = [`${path}.${field}`, table + offset];
      if (kind === "option") note(name, at, at % 4 === 0 ? 4 : 1);
      else if (typeof kind === "number") note(name, at, kind);
      else if (Array.isArray(kind)) visitVector(name, follow(at), kind[0]);
      else visitTable(name, follow(at), kind);
    }
  }
  visitTable("", follow(0), MODEL);
  return [...kinds.values()];
}

/** A copy in which up to three of the `numbers` are a little off, at an edge, or swapped for another of their kind. */
export function damage(file, numbers, seed) {
  const random = seeded(seed);
  const copy = Uint8Array.from(file);
  const view = new DataView(copy.buffer);
  const any = (list) => list[random.int(0, list.length - 1)];
  const read = ([at, bytes]) => (bytes === 1 ? view.getInt8(at) : view.getInt32(at, true));
  for (let left = random.pick(1, 1, 2, 3); left > 0; left--) {
    const kind = any(numbers);
    const [at, bytes] = any(kind);
    const old = read([at, bytes]);
    const value = random.pick(old + 1, old - 1, old * 2, any(EDGES), any(EDGES), read(any(kind)), random.int(0, 209));
    if (bytes === 1) view.setInt8(at, value);
    else if (bytes === 4) view.setInt32(at, value, true);
    else view.setBigInt64(at, BigInt(value), true);
  }
  return random.chance(0.01) ? copy.subarray(0, random.int(0, copy.length)) : copy;
}

/** "backend-failed" is not among them, since that is what a trap gives. */
const REFUSALS = ["invalid-model", "invalid-input", "unsupported-operator", "limit-exceeded", "out-of-memory"];
const LARGEST_INPUT = 2 ** 22;

/** Ones. A size that no program would send is cut down, and so refused. */
function inputFor({ dtype, shape: declared }) {
  const shape = (declared ?? [1]).map(Math.abs);
  const count = Math.min(
    shape.reduce((product, size) => product * size, 1),
    LARGEST_INPUT,
  );
  if (dtype === "string") return { shape, data: Array(count).fill("a b") };
  return { shape, data: new arrayTypes[dtype](count).fill(dtype.endsWith("int64") ? 1n : 1) };
}

/** "result", "refusal", or else what went wrong. */
export async function outcomeOf(file, seed) {
  try {
    await withModel(file, { backend: "wasm" }, (model) => model.run(model.inputs.map(inputFor)));
    return "result";
  } catch (error) {
    return error instanceof TensorlaneError && REFUSALS.includes(error.code) ? "refusal" : `seed ${seed}: ${error}`;
  }
}
