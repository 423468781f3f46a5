// Each step in tokenizer.json is an object, whose `type` says what its other settings mean.
import { choose, type Settings } from "../settings.js";

/** Looks up a step by its type. A step that is absent counts as an empty Sequence. */
export function chooseStep<T>(table: ReadonlyMap<string, T>, step: Settings, subject: string): T {
  const isAbsent = Object.keys(step.all).length === 0;
  return choose(table, isAbsent ? "Sequence" : step.string("type"), subject, step);
}
