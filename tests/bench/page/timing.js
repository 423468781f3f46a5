/** A page's clock ticks every 5 µs, which is a hundredth of this. */
const LEAST_SAMPLE_MS = 0.5;

/**
 * Calls `run` again and again for about `duration` ms, and gives samples of a call's time. Calls that are too short for
 * the clock are timed in batches.
 */
export async function timeCalls(run, duration) {
  const times = [];
  const end = performance.now() + duration;
  let batch = 1;
  while (times.length === 0 || performance.now() < end) {
    const began = performance.now();
    for (let call = 0; call < batch; call++) await run();
    const elapsed = performance.now() - began;
    if (elapsed >= LEAST_SAMPLE_MS) times.push(elapsed / batch);
    else {
      // The samples so far were long enough only because they were slow, so they would bias the median.
      times.length = 0;
      batch *= 2;
    }
  }
  return times;
}
