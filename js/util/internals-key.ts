/** `loadModel` has the `Internals` of js/api/internals.ts under this key. The key also marks Tensorlane's own `ml`. */
export const INTERNALS = Symbol.for("tensorlane.internals");
