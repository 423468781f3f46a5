/**
 * For a page or a worker, before it loads a model: wraps the real WebNN, `Worker` and `WebAssembly.Memory`.
 * `ledger()` then tells how many of each have been made, how many of those live, and the size of wasm's memory.
 */
export function keepLedger() {
  const { ML, MLContext, MLGraph, MLGraphBuilder, MLTensor, Worker } = globalThis;
  const [made, live, alive] = [{}, {}, new WeakSet()];

  /** Gives the function that enters an object, which lives until its method `end` is called. */
  function account(kind, { prototype }, end) {
    const original = prototype[end];
    made[kind] = live[kind] = 0;
    prototype[end] = function () {
      if (alive.delete(this)) live[kind]--;
      original.call(this);
    };
    return (object) => {
      made[kind]++;
      live[kind]++;
      alive.add(object);
      return object;
    };
  }

  function watchMethod({ prototype }, name, enter) {
    const original = prototype[name];
    prototype[name] = function (...args) {
      return original.apply(this, args).then(enter);
    };
  }

  const watchClass = (type, enter) => new Proxy(type, { construct: (_, args) => enter(new type(...args)) });

  let memory;
  watchMethod(ML, "createContext", account("contexts", MLContext, "destroy"));
  watchMethod(MLGraphBuilder, "build", account("graphs", MLGraph, "destroy"));
  watchMethod(MLContext, "createTensor", account("tensors", MLTensor, "destroy"));
  globalThis.Worker = watchClass(Worker, account("workers", Worker, "terminate"));
  WebAssembly.Memory = watchClass(WebAssembly.Memory, (created) => (memory = created));
  globalThis.ledger = () => ({ made, live, memory: memory?.buffer.byteLength });
}
