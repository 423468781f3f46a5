// Watches the platform's own calls, so that neither runtime is taken at its word. Call these before it loads.

/** Returns a function that gives the size in bytes of all wasm memories made or exported since. */
export function observeMemory() {
  const memories = new Set();
  const record = (value) => {
    if (value instanceof WebAssembly.Memory) memories.add(value);
    return value;
  };
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct: (Memory, args) => record(new Memory(...args)) });
  for (const name of ["instantiate", "instantiateStreaming"]) {
    const instantiate = WebAssembly[name];
    WebAssembly[name] = async (...args) => {
      const result = await instantiate(...args);
      Object.values((result.instance ?? result).exports).forEach(record);
      return result;
    };
  }
  return () => {
    if (memories.size === 0) throw new Error("No wasm memory was seen.");
    return [...memories].reduce((bytes, memory) => bytes + memory.buffer.byteLength, 0);
  };
}

/**
 * Returns a function that gives the number of threads, the page's own included. A loaded worker may be a spare, so only
 * those count that got Emscripten's message to start a pthread.
 */
export function observeThreads() {
  const started = new Set();
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (message, ...rest) {
    // onnxruntime-web's keys are minified.
    if (message?.start_routine || Object.values(message ?? {}).includes("run")) started.add(this);
    postMessage.call(this, message, ...rest);
  };
  return () => 1 + started.size;
}
