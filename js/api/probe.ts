import { DEVICES } from "../devices/index.js";
import type { Capabilities } from "../types.js";
import { wasmFeatures } from "../wasm/variants.js";

/** Finds out what this platform can do. It really creates a WebNN context, and downloads nothing. It never rejects. */
export async function probeCapabilities(): Promise<Capabilities> {
  const devices = await Promise.all(DEVICES.map(async (kind) => [kind.name, await kind.probe()] as const));
  return { ...(Object.fromEntries(devices) as Omit<Capabilities, "wasm">), wasm: wasmFeatures() };
}
