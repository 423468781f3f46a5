import { loadModel } from "#tensorlane";
import { INTERNALS, type Internals } from "../../api/internals.js";

/** What the main bundle lends to this one. */
export function internals(): Internals {
  return (loadModel as unknown as Record<typeof INTERNALS, Internals>)[INTERNALS];
}
