import { loadModel } from "#tensorlane";
import type { Internals } from "../../api/internals.js";
import { INTERNALS } from "../../util/internals-key.js";

/** What the main bundle lends to this one. */
export function internals(): Internals {
  return (loadModel as unknown as Record<typeof INTERNALS, Internals>)[INTERNALS];
}
