// Finds where Tensorlane's time goes. Timing each kernel slows a run, so these runs are not the timed ones.

const PROFILE = Symbol.for("tensorlane.profile");
const DURATION_MS = 60;
/** The profile has an entry for each call of a kernel, and is slow to read when it is long. */
const MOST_RUNS = 500;
/** With less than this, the clock's ticks would decide the rate. */
const LEAST_DENSE_MS = 1;

/**
 * Gives `plainShare`, the share of the time that is spent in reference kernels and plain loops, and `denseRate`, the
 * billions of multiply-adds a second of the float32 products and convolutions, if there are any, with `denseShare`,
 * their share of the time.
 */
export async function profileRuns(model, run) {
  model[PROFILE](true);
  const began = performance.now();
  for (let runs = 0; runs < MOST_RUNS && performance.now() - began < DURATION_MS; runs++) await run();
  const wallMs = performance.now() - began;
  const entries = model[PROFILE](false);
  const sum = (kind, key) => entries.reduce((total, entry) => total + (entry.kind === kind ? entry[key] : 0), 0);
  const denseMs = sum("dense", "ms");
  return {
    plainShare: sum("plain", "ms") / wallMs,
    ...(denseMs >= LEAST_DENSE_MS && { denseRate: sum("dense", "work") / denseMs / 1e6, denseShare: denseMs / wallMs }),
  };
}
