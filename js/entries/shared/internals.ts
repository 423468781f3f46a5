import { loadModel } from "#tensorlane";
import type { Internals } from "../../api/internals.js";
import { INTERNALS } from "../../util/internals-key.js";

/** Gives the main bundle's internals to another entry point. */
export function internals(): Internals {
  return (loadModel as unknown as Record<typeof INTERNALS, Internals>)[INTERNALS];
}
