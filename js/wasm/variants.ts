// Finds which of the wasm builds this engine can run. cmake/wasm.cmake makes them.
import { platform } from "#platform";
import { TensorlaneError } from "../errors.js";
import { type Variant, VARIANTS } from "../platform/assets.js";
import type { Capabilities } from "../types.js";
import { sharedMemoryObstacle } from "./memory.js";

/** @internal One of the package's wasm files, compiled. */
export interface CompiledCore {
  variant: Variant;
  module: WebAssembly.Module;
}

/** A digest of the wasm files that this script was built with. See scripts/lib/modules.js. */
declare const CORE_DIGEST: string;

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

const NO_SIMD = "This JavaScript engine has no WebAssembly SIMD";

let given: CompiledCore | undefined;

/** The modules of other entry points that a program has compiled. */
let others: readonly WebAssembly.Module[] = [];

/** Each file names itself in a custom section, which a module of another version or program does not match. */
function isNamed(module: WebAssembly.Module, name: string): boolean {
  return WebAssembly.Module.customSections(module, `tensorlane ${name} ${CORE_DIGEST}`).length > 0;
}

/**
 * @internal Takes the modules that a program has compiled, in place of any before. Refuses them unless it knows them all,
 * and one is a build of the core.
 */
export function adoptModules(modules: readonly WebAssembly.Module[]): boolean {
  const [core] = modules.flatMap((module) =>
    VARIANTS.filter((variant) => isNamed(module, variant)).map((variant) => ({ variant, module })),
  );
  const names = [...VARIANTS, "pixels", "codecs", "tosa", "webgpu"];
  if (!modules.every((module) => core && names.some((name) => isNamed(module, name)))) return false;
  [given, others] = [core, modules];
  return true;
}

/** @internal */
export function givenModule(name: string): WebAssembly.Module | undefined {
  return others.find((module) => isNamed(module, name));
}

/** @internal Uses the module that a worker's parent has compiled. */
export function adoptCore(core: CompiledCore): void {
  given = core;
}

/** @internal */
export function adoptedCore(variant: Variant): CompiledCore | undefined {
  return given?.variant === variant ? given : undefined;
}

/** Why wasm cannot use more than one thread here, if it cannot. */
export function threadObstacle(): string | undefined {
  return (
    platform.workerObstacle?.() ??
    platform.threadObstacle?.() ??
    (typeof SharedArrayBuffer === "function"
      ? sharedMemoryObstacle()
      : "This JavaScript engine has no SharedArrayBuffer") ??
    (adoptedCore("plain") && "The build in use, plain.wasm, has no threads")
  );
}

export function wasmFeatures(): Capabilities["wasm"] {
  const simd = validates(SPLAT_ZERO);
  const reason = simd ? threadObstacle() : NO_SIMD;
  return { simd, relaxedSimd: validates(RELAXED_SWIZZLE), threads: !reason, ...(reason && { reason }) };
}

export function chooseVariant(): Variant {
  if (!validates(SPLAT_ZERO)) throw new TensorlaneError("backend-unavailable", `${NO_SIMD}, which Tensorlane needs`);
  if (sharedMemoryObstacle()) return "plain";
  return given?.variant ?? (validates(RELAXED_SWIZZLE) ? "relaxed" : "fixed");
}
