// A page gets the builder only if it calls `runtime.build`. scripts/lib/bundle.js tells bundlers to leave this import alone.
import { cannotLoad, locate } from "../../wasm/assets.js";
import type * as Recording from "../record.js";

export async function loadRecorder(): Promise<typeof Recording> {
  const url = locate("builder");
  try {
    return (await import(url.href)) as typeof Recording;
  } catch (cause) {
    throw cannotLoad(url, cause);
  }
}
