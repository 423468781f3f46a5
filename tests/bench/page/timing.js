/** Calls `run` again and again for about `duration` ms, and gives each call's time. */
export async function timeCalls(run, duration, leastRuns = 3) {
  const times = [];
  const end = performance.now() + duration;
  while (times.length < leastRuns || performance.now() < end) {
    const began = performance.now();
    await run();
    times.push(performance.now() - began);
  }
  return times;
}
