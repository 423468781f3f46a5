// It imports nothing, so pages and plain scripts can use it too.

/** How many stages the model has lowered, how often it has packed weights, and the bytes in use in wasm. */
export const statisticsOf = (model) => model[Symbol.for("tensorlane.statistics")]();

const PROFILE = Symbol.for("tensorlane.profile");

/** The kinds of the kernels that `run` calls, as src/backends/cpu names them. */
export async function kindsOfKernels(model, run) {
  model[PROFILE](true);
  let calls;
  await run().finally(() => (calls = model[PROFILE](false)));
  return calls.map(({ kind }) => kind);
}
