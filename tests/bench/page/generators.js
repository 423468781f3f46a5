// Each loads a model, and gives functions that run it. `complete` gives the `text` that follows a prompt, the prompt's
// length in tokens, and the `times` since the call at which the new tokens came.
import { observeThreads } from "./observe.js";

const countThreads = observeThreads();

const TASKS = { smollm2: "text-generation", whisper: "automatic-speech-recognition" };

/** The page's import map decides which runtime transformers.js gets, as a bundler's alias would. */
async function throughTransformers({ model: name, dtype, threads }) {
  const { env, pipeline } = await import("/packages/@huggingface/transformers/dist/transformers.web.js");
  Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, useBrowserCache: false });
  env.localModelPath = `/models/${dtype}/`;
  env.backends.onnx.wasm.numThreads = threads;
  delete env.backends.onnx.wasm.wasmPaths;
  const run = await pipeline(TASKS[name.split("-")[0]], name, { dtype });
  const { model, tokenizer } = run;
  let speech;
  return {
    countThreads,
    statistics: () => model.sessions.model.handler[Symbol.for("tensorlane.statistics")](),
    async complete(prompt, count) {
      const [start, times] = [performance.now(), []];
      const inputs = tokenizer(prompt);
      const streamer = { put: () => times.push(performance.now() - start), end() {} };
      const ids = await model.generate({ ...inputs, max_new_tokens: count, min_new_tokens: count, streamer });
      const promptLength = inputs.input_ids.size;
      // A streamer is given the prompt first.
      return { text: tokenizer.decode(ids.tolist()[0].slice(promptLength)), promptLength, times: times.slice(1) };
    },
    async transcribe() {
      speech ??= new Float32Array(await (await fetch("/speech/speech.f32")).arrayBuffer());
      const start = performance.now();
      const { text } = await run(speech, { language: "en", task: "transcribe" });
      return { text, ms: performance.now() - start };
    },
  };
}

export { throughTransformers as onnxruntime, throughTransformers as tensorlane };

export async function wllama({ threads }) {
  const { Wllama } = await import("/wllama/esm/index.js");
  const llama = new Wllama({ default: "/wllama/esm/wasm/wllama.wasm" }, { suppressNativeLog: true });
  // Otherwise it may ask a CDN for another build.
  llama.setCompat(null);
  const file = await (await fetch("/gguf/SmolLM2-135M-Instruct.Q4_1.gguf")).blob();
  await llama.loadModel([file], { n_threads: threads, n_ctx: 512, n_gpu_layers: 0, n_parallel: 1 });
  return {
    countThreads: () => llama.getNumThreads(),
    async complete(prompt, count) {
      const settings = { max_tokens: count, temperature: 0, ignore_eos: true, cache_prompt: false };
      const start = performance.now();
      const { choices, timings } = await llama.createCompletion({ prompt, ...settings });
      const end = performance.now() - start;
      // Its stream delivers tokens a step late, so the times before the last are from llama.cpp's own clock.
      const { predicted_n: length, predicted_per_token_ms: gap } = timings;
      const times = Array.from({ length }, (_, index) => end - (length - 1 - index) * gap);
      // This length leaves out any tokens that it took from its cache.
      return { text: choices[0].text, promptLength: timings.prompt_n, times };
    },
  };
}
