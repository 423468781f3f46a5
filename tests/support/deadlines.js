import { jest } from "@jest/globals";

/** Deadlines count the ticks of an interval, so this makes them pass `factor` times as fast. It gives the spy. */
export function hurryDeadlines(factor) {
  const { setInterval } = globalThis;
  return jest.spyOn(globalThis, "setInterval").mockImplementation((tick, delay) => setInterval(tick, delay / factor));
}
