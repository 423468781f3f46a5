import * as runtime from "../runtime/device.js";

export const loadRuntime = (): Promise<typeof runtime> => Promise.resolve(runtime);

/** Dawn's binding for Node crashes the process on a view of a SharedArrayBuffer. */
export const readsSharedMemory = false;
