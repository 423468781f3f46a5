import { readFile, stat } from "node:fs/promises";
import type { DiskReader } from "./types.js";

export const readFromDisk: DiskReader = async (location, checkSize) => {
  const path = /^file:/i.test(location) ? new URL(location) : location;
  checkSize((await stat(path)).size);
  return readFile(path);
};
