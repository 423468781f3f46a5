// A page gets the builder only if it calls `runtime.build`.
import { importScript } from "../../wasm/assets.js";
import type * as Recording from "../record.js";

export const loadRecorder = () => importScript<typeof Recording>("builder");
