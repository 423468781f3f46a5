const MIN_RUNS = 3;

/** Calls `run` again and again for about `duration` ms, and gives each call's time. */
export async function timeCalls(run, duration) {
  const times = [];
  const end = performance.now() + duration;
  while (times.length < MIN_RUNS || performance.now() < end) {
    const began = performance.now();
    await run();
    times.push(performance.now() - began);
  }
  return times;
}
