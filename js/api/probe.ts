import { Context } from "../devices/webnn/context.js";
import { messageOf, printable } from "../errors.js";
import type { Capabilities } from "../types.js";
import { wasmFeatures } from "../wasm/variants.js";

async function probeWebnn(): Promise<Capabilities["webnn"]> {
  try {
    const context = await Context.create({});
    context.destroy();
    const { deviceOption } = context;
    const { preferredInputLayout, operators } = context.limits;
    return { available: true, preferredInputLayout, ...(deviceOption && { deviceOption }), operators };
  } catch (error) {
    return { available: false, reason: printable(messageOf(error)) };
  }
}

/** Finds out what this platform can do. It really creates a WebNN context, and downloads nothing. It never rejects. */
export async function probeCapabilities(): Promise<Capabilities> {
  return { webnn: await probeWebnn(), wasm: wasmFeatures() };
}
