import * as runtime from "../runtime/device.js";

export const loadRuntime = (): Promise<typeof runtime> => Promise.resolve(runtime);
