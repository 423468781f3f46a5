// For suites that check WebNN's answers. "auto" would leave their small models to wasm, and "webnn" refuses some.

/**
 * Gives a model that runs on WebNN as far as that can take it, and otherwise on wasm. Any other failure of WebNN is an error.
 * `load(options)` loads the model, with these options among its own. `current` is the real model that ran last.
 */
export async function preferWebnn(load) {
  const history = [];
  let isOnWasm = false;
  async function fallBack(error) {
    if (error.code !== "unsupported-operator" || isOnWasm) throw error;
    isOnWasm = true;
    const model = await load({ backend: "wasm" });
    for (const call of history) await call(model);
    return model;
  }
  let current = await load({ backend: "webnn" }).catch(fallBack);

  async function perform(call) {
    const result = await call(current).catch(async (error) => {
      const [refuser, other] = [current, await fallBack(error)];
      current = other;
      await refuser.dispose();
      return call(current);
    });
    history.push(call);
    return result;
  }
  return {
    get current() {
      return current;
    },
    get placement() {
      return current.placement;
    },
    run: (...args) => perform((model) => model.run(...args)),
    reset: () => perform((model) => model.reset()),
    dispose: () => current.dispose(),
  };
}
