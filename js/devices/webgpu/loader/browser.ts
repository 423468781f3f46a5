import { importScript } from "../../../wasm/assets.js";
import type * as Runtime from "../runtime/device.js";

export const loadRuntime = () => importScript<typeof Runtime>("webgpu");
