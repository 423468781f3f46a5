// The runtimes behind one interface, each through its public API: `start(threads, backend)` gives `load(bytes)`, whose model
// takes and returns plain arrays. So every run pays for copying its inputs in and its outputs out.

async function startTensorlane(threads, backend) {
  const { loadModel } = await import("tensorlane");
  return (bytes) => loadModel(bytes, { backend, threads });
}

async function startLiteRt(threads, backend) {
  const { loadAndCompile, loadLiteRt, supportsFeature, Tensor } = await import("@litertjs/core");
  if (!(await supportsFeature("relaxedSimd"))) throw new Error("Without relaxed SIMD, LiteRT.js is not at its best.");
  // For one thread, its plain build is the smaller one and starts no workers. Its JSPI build serves only WebGPU and WebNN.
  await loadLiteRt("/node_modules/@litertjs/core/wasm/", { threads: threads > 1, jspi: backend !== "wasm" });

  return async (bytes) => {
    // Without numThreads it would take every core.
    const model = await loadAndCompile(bytes, { accelerator: backend, cpuOptions: { numThreads: threads } });
    return {
      async run(inputs, { signature }) {
        const tensors = {};
        for (const name in inputs) tensors[name] = new Tensor(inputs[name].data, inputs[name].shape);
        const results = await (signature ? model.signatures[signature] : model).run(tensors);
        const outputs = {};
        for (const name in results) {
          const { dtype, layout } = results[name].type;
          outputs[name] = {
            dtype,
            shape: layout.dimensions,
            data: backend === "wasm" ? results[name].toTypedArray() : await results[name].data(),
          };
          results[name].delete();
        }
        for (const name in tensors) tensors[name].delete();
        return outputs;
      },
      dispose: () => model.delete(),
    };
  };
}

async function startOrt(threads, backend) {
  const provider = backend === "webgpu" ? backend : "wasm";
  const { env, InferenceSession, Tensor } = await import(`/node_modules/onnxruntime-web/dist/ort.${provider}.min.mjs`);
  env.wasm.numThreads = threads;
  // Its copy of a TFLite model has the same tensors in the same order, under names of its own.
  return async (bytes, outputNames) => {
    const session = await InferenceSession.create(bytes, { executionProviders: [provider] });
    return {
      async run(inputs) {
        const feeds = Object.entries(inputs).map(([name, { dtype, data, shape }], i) => [
          session.inputNames.includes(name) ? name : session.inputNames[i],
          new Tensor(dtype, data, shape),
        ]);
        const results = Object.values(await session.run(Object.fromEntries(feeds)));
        return Object.fromEntries(
          results.map(({ type, dims, data }, i) => [outputNames[i], { dtype: type, shape: dims, data }]),
        );
      },
      dispose: () => session.release(),
    };
  };
}

export const start = { tensorlane: startTensorlane, litert: startLiteRt, ort: startOrt };
