import { DEVICES } from "../devices/index.js";
import type { Capabilities, LoadOptions } from "../types.js";
import { wasmFeatures } from "../wasm/variants.js";

/**
 * Finds out what this platform can do, or what it could with `gpu`. It really creates a WebNN context and asks for a WebGPU
 * adapter, but downloads nothing. It never rejects.
 */
export async function probeCapabilities(options: Pick<LoadOptions, "gpu"> = {}): Promise<Capabilities> {
  const devices = await Promise.all(DEVICES.map(async (kind) => [kind.name, await kind.probe(options)] as const));
  return { ...(Object.fromEntries(devices) as unknown as Omit<Capabilities, "wasm">), wasm: wasmFeatures() };
}
