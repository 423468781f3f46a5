// The files that the package loads at run time, beside its bundles.

/** "relaxed" and "fixed" are kinds of SIMD, with shared memory. "plain" is for engines that refuse shared memory. */
export const VARIANTS = ["relaxed", "fixed", "plain"] as const;
export type Variant = (typeof VARIANTS)[number];

/** "webgpu" is the script that drives a GPU, and "planner" is its wasm file. */
export type Asset = Variant | "thread" | "worker" | "builder" | "webgpu" | "planner";
