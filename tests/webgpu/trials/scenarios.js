// What a program sees of a GPU that wins, loses, breaks or is small. Each scenario gives what it found and what is expected.
import { CHOICES } from "./scenarios/choices.js";
import { FAILURES } from "./scenarios/failures.js";
import { FUSIONS } from "./scenarios/fusions.js";
import { LIMITS } from "./scenarios/limits.js";
import { RESOURCES } from "./scenarios/resources.js";

export const SCENARIOS = { ...CHOICES, ...FAILURES, ...FUSIONS, ...LIMITS, ...RESOURCES };

/** Gives each scenario's pair by its name. One that throws has found its error. */
export async function playAll({ gpu }) {
  const outcomes = {};
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    outcomes[name] = await scenario(gpu).catch((error) => [error.stack, "no error"]);
    delete performance.now;
  }
  return outcomes;
}
