// Turns a head's logits into labels.
import { at } from "../values.js";
import type { Architecture } from "./architecture.js";
import type { Classification } from "./types.js";

export function classification(stored: Float32Array, { labels, scoring }: Architecture): Classification {
  const logits = stored.slice();
  const best = logits.reduce((found, logit, index) => (logit > at(logits, found) ? index : found), 0);
  const power = (logit: number) => Math.exp(logit - at(logits, best));
  const total = logits.reduce((sum, logit) => sum + power(logit), 0);
  const score = {
    softmax: (logit: number) => power(logit) / total,
    sigmoid: (logit: number) => 1 / (1 + Math.exp(-logit)),
    none: (logit: number) => logit,
  }[scoring];
  const scores = logits.map(score);
  return { label: at(labels, best), score: at(scores, best), scores, logits };
}
