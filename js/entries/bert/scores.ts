// Turns a head's logits into labels.
import { at } from "../../util/values.js";
import type { Assembly } from "./modules.js";
import { chooseTorchClass, type Settings } from "./settings.js";
import type { Classification } from "./types.js";

export type Scoring = "softmax" | "sigmoid" | "none";

const ACTIVATIONS = { Identity: "none", Sigmoid: "sigmoid" } as const;

/** `config` is config.json. A reranker says which function sentence-transformers applies, in one of three places. */
export function readScoring(config: Settings, assembly: Assembly | undefined, labels: number): Scoring {
  const places = [
    [assembly?.isReranker ? assembly.general : undefined, "activation_fn"],
    [config.child("sentence_transformers"), "activation_fn"],
    [config, "sbert_ce_default_activation_function"],
  ] as const;
  for (const [settings, key] of places)
    if (settings?.has(key)) return chooseTorchClass(ACTIVATIONS, settings.string(key), key, settings);
  if (assembly?.isReranker) return labels === 1 ? "sigmoid" : "none";
  const problem = config.string("problem_type", "");
  if (problem === "regression") return "none";
  return problem === "multi_label_classification" || labels === 1 ? "sigmoid" : "softmax";
}

/**
 * Whether the head may be a sentence-transformers reranker. In older folders, the only sign of that is a single label.
 */
export function mayRerank(config: Settings, assembly: Assembly | undefined, labels: number): boolean {
  const isMarked = config.has("sentence_transformers") || config.has("sbert_ce_default_activation_function");
  return Boolean(assembly?.isReranker) || isMarked || labels === 1;
}

export function classification(
  stored: Float32Array,
  labels: readonly string[],
  scoring: Scoring,
  truncated: boolean,
): Classification {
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
  return { label: at(labels, best), score: at(scores, best), scores, logits, truncated };
}
