// It imports nothing, so pages and plain scripts can use it too.

/** How many stages the model has lowered, how often it has packed weights, and the bytes in use in wasm. */
export const statisticsOf = (model) => model[Symbol.for("tensorlane.statistics")]();
