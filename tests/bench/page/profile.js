// Finds where Tensorlane's time goes. Timing each kernel slows a run, so these runs are not the timed ones.

const PROFILE = Symbol.for("tensorlane.profile");
const DURATION_MS = 60;
/** The profile has an entry for each call of a kernel, and is slow to read when it is long. */
const MOST_RUNS = 500;
/** With less than this, the clock's ticks would decide the rate. */
const LEAST_DENSE_MS = 1;
/** The kernels that do every multiply-add of a dense layer. Winograd's and the sparse one would pass the peak. */
const DENSE = ["gemm", "direct", "transposed", "matrices"];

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
  const sum = (calls, key) => calls.reduce((total, call) => total + call[key], 0);
  const dense = entries.filter(({ kind, work }) => DENSE.includes(kind) && work > 0);
  const plain = entries.filter(({ kind }) => kind === "plain");
  const denseMs = sum(dense, "ms");
  return {
    plainShare: sum(plain, "ms") / wallMs,
    ...(denseMs >= LEAST_DENSE_MS && { denseRate: sum(dense, "work") / denseMs / 1e6, denseShare: denseMs / wallMs }),
  };
}
