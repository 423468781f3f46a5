// The entry point of a wasm thread in Node. The glue tells from the worker's data that it is one.
import fixed from "#glue/fixed.node";
import relaxed from "#glue/relaxed.node";

void (process.argv.at(-1) === "relaxed" ? relaxed : fixed)();
