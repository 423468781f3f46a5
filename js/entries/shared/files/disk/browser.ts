import type { DiskReader } from "./types.js";

export const readFromDisk: DiskReader | undefined = undefined;
