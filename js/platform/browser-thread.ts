// The entry point of a wasm thread in a browser. The glue tells from the worker's name that it is one.
import fixed from "#glue/fixed.web";
import relaxed from "#glue/relaxed.web";

void (self.name.endsWith("relaxed") ? relaxed : fixed)();
