import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, jest, test } from "@jest/globals";
import { NEGATE } from "../support/tflite.js";

const bytesOf = (name) => readFileSync(createRequire(import.meta.url).resolve(`tensorlane/wasm/${name}.wasm`));
const moduleOf = (name) => new WebAssembly.Module(bytesOf(name));

/** The package, with nothing configured or loaded. */
function freshPackage() {
  jest.resetModules();
  return import("tensorlane");
}

async function negate({ loadModel }, options) {
  const model = await loadModel(NEGATE, { threads: 2, ...options });
  const { y } = await model.run(Float32Array.of(1, 2, 3, 4));
  const { threads } = model.placement;
  await model.dispose();
  return { last: y.data[3], threads };
}

const withoutWasm = (name) => (name.endsWith(".wasm") ? `/missing/${name}` : undefined);

test.each([
  ["fixed", 2],
  ["plain", 1],
])("a module of %s.wasm is used in place of any file, in a worker too", async (name, threads) => {
  const tensorlane = await freshPackage();
  tensorlane.configure({ wasm: moduleOf(name), locateFile: withoutWasm });
  for (const worker of [false, true]) expect(await negate(tensorlane, { worker })).toEqual({ last: -4, threads });
  expect((await tensorlane.probeCapabilities()).wasm.threads).toBe(threads > 1);
  expect(tensorlane.assetUrls().filter((url) => url.endsWith(`/${name}.wasm`))).toEqual([]);
});

function ofAnotherVersion() {
  const bytes = bytesOf("fixed");
  bytes[bytes.length - 1] ^= 1;
  return new WebAssembly.Module(bytes);
}

test.each([
  ["another program's module", () => new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)), /plain\.wasm/],
  ["the exporter's module", () => moduleOf("tosa"), /plain\.wasm/],
  ["another version's module", ofAnotherVersion, /this version/],
  ["the file's bytes", () => bytesOf("fixed"), /must be a WebAssembly\.Module, or a list of them, not a Uint8Array/],
  ["a path", () => "fixed.wasm", /must be a WebAssembly\.Module/],
])("%s is refused, and nothing changes", async (_name, make, pattern) => {
  const tensorlane = await freshPackage();
  expect(() => tensorlane.configure({ locateFile: withoutWasm, wasm: make() })).toThrow(
    expect.objectContaining({ code: "invalid-option", message: expect.stringMatching(pattern) }),
  );
  expect(await negate(tensorlane, { threads: 1 })).toEqual({ last: -4, threads: 1 });
});

test("a setting stays until it is given again, and undefined clears it", async () => {
  const { assetUrls, configure } = await freshPackage();
  const plainUrl = () => assetUrls().find((url) => url.endsWith("plain.wasm"));
  configure({ locateFile: withoutWasm });
  configure({ wasm: moduleOf("fixed") });
  expect(plainUrl()).toMatch(/missing/);
  configure({ wasm: moduleOf("plain") });
  configure({ locateFile: undefined });
  expect(plainUrl()).toBeUndefined();
  configure({ wasm: undefined });
  expect(plainUrl()).toMatch(/dist\/wasm\/plain\.wasm$/);
});
