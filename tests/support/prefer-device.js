// For suites that check a device's answers. "auto" would leave their small models to wasm, and a named backend refuses some.

/**
 * Gives a model that runs on the `backend` as far as that can take it, and otherwise on wasm. Any other failure is an error.
 * `load(options)` loads the model, with these options among its own. `current` is the real model that ran last.
 */
export async function preferDevice(backend, load) {
  const history = [];
  let refusal;
  async function fallBack(error) {
    if (error.code !== "unsupported-operator" || refusal) throw error;
    refusal = error.message;
    const model = await load({ backend: "wasm" });
    for (const call of history) await call(model);
    return model;
  }
  let current = await load({ backend }).catch(fallBack);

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
    /** Why all or some of it runs on wasm. */
    get reasons() {
      return refusal ? [refusal] : current.placement.reasons.map(({ message }) => message);
    },
    get placement() {
      return current.placement;
    },
    run: (...args) => perform((model) => model.run(...args)),
    reset: () => perform((model) => model.reset()),
    dispose: () => current.dispose(),
  };
}
