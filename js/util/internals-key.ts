/** `loadModel` has the `Internals` of js/api/internals.ts under this key. The key also marks Tensorlane's own `ml`. */
export const INTERNALS = Symbol.for("tensorlane.internals");

/** The keys of a model's members that are not part of the API. */
export const HAS_STATE = Symbol.for("tensorlane.hasState");
export const RUN_KEEPING = Symbol.for("tensorlane.runKeeping");
export const WORKER = Symbol.for("tensorlane.worker");
export const STATISTICS = Symbol.for("tensorlane.statistics");
export const PROFILE = Symbol.for("tensorlane.profile");

/** A script that the worker imports leaves its function on the global object under this key, so it needs no exports. */
export const SCRIPT = Symbol.for("tensorlane.script");
