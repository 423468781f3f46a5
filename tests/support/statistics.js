// It imports nothing, so pages and plain scripts can use it too.

/** How many stages the model has lowered, how often it has packed weights, and the bytes in use in wasm. */
export const statisticsOf = (model) => model[Symbol.for("tensorlane.statistics")]();

const PROFILE = Symbol.for("tensorlane.profile");

/** The `kind` and the `label` of each kernel that `run` calls, as src/backends/cpu names them. */
export async function callsOfKernels(model, run) {
  model[PROFILE](true);
  let calls;
  await run().finally(() => (calls = model[PROFILE](false)));
  return calls;
}

export const kindsOfKernels = async (model, run) => (await callsOfKernels(model, run)).map(({ kind }) => kind);
