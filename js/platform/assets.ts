// The files that the package loads at run time, beside its bundles.

/** "relaxed" and "fixed" are kinds of SIMD, with shared memory. "plain" is for engines that refuse shared memory. */
export const VARIANTS = ["relaxed", "fixed", "plain"] as const;
export type Variant = (typeof VARIANTS)[number];

export type Asset = Variant | "thread" | "worker" | "builder";
