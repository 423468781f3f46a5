// Finds which of the wasm builds this engine can run. cmake/wasm.cmake makes them.
import { platform } from "#platform";
import { TensorlaneError } from "../errors.js";
import type { Capabilities } from "../types.js";

/** "relaxed" and "fixed" are kinds of SIMD, with shared memory. "plain" is for engines that refuse shared memory. */
export type Variant = "relaxed" | "fixed" | "plain";

const SPLAT_ZERO = [0x41, 0, 0xfd, 0x0f];
const RELAXED_SWIZZLE = [...SPLAT_ZERO, ...SPLAT_ZERO, 0xfd, 0x80, 0x02];

/** Whether the engine knows the instructions, which leave one vector on the stack. */
function validates(instructions: number[]): boolean {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const declaration = [1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0];
  const body = [0, ...instructions, 0x0b];
  const module = [...header, ...declaration, 10, body.length + 2, 1, body.length, ...body];
  return typeof WebAssembly === "object" && WebAssembly.validate(Uint8Array.from(module));
}

function hasSharedMemory(): boolean {
  try {
    return !(new WebAssembly.Memory({ initial: 0, maximum: 1, shared: true }).buffer instanceof ArrayBuffer);
  } catch {
    return false;
  }
}

const NO_SIMD = "This JavaScript engine has no WebAssembly SIMD";

/** Why wasm cannot use more than one thread here, if it cannot. */
export function threadObstacle(): string | undefined {
  return platform.threadObstacle() ?? (hasSharedMemory() ? undefined : "This JavaScript engine has no shared memory");
}

export function wasmFeatures(): Capabilities["wasm"] {
  const simd = validates(SPLAT_ZERO);
  const reason = simd ? threadObstacle() : NO_SIMD;
  return { simd, relaxedSimd: validates(RELAXED_SWIZZLE), threads: !reason, ...(reason && { reason }) };
}

export function chooseVariant(): Variant {
  const { simd, relaxedSimd } = wasmFeatures();
  if (!simd) throw new TensorlaneError("backend-unavailable", `${NO_SIMD}, which Tensorlane needs`);
  if (!hasSharedMemory()) return "plain";
  return relaxedSimd ? "relaxed" : "fixed";
}
