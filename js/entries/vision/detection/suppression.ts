// Non-maximum suppression. Each function gives its results best first, and works only as far as they are asked for.
import { at } from "../../../util/values.js";
import type { Candidate, Corners } from "./candidate.js";

export function intersectionOverUnion(a: Corners, b: Corners): number {
  const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  if (width <= 0 || height <= 0) return 0;
  const areas = (a.right - a.left) * (a.bottom - a.top) + (b.right - b.left) * (b.bottom - b.top);
  return (width * height) / (areas - width * height);
}

export const byScore = (candidates: readonly Candidate[]) => candidates.toSorted((a, b) => b.score - a.score);

/** Drops each box that overlaps a better one by more than `overlap`. With `byClass`, only one of its class counts. */
export function* suppress(candidates: readonly Candidate[], overlap: number, byClass: boolean): Generator<Candidate> {
  const kept = new Map<number, Candidate[]>();
  for (const candidate of byScore(candidates)) {
    const group = byClass ? candidate.index : 0;
    const rivals = kept.get(group) ?? [];
    if (rivals.some((rival) => intersectionOverUnion(rival, candidate) > overlap)) continue;
    rivals.push(candidate);
    kept.set(group, rivals);
    yield candidate;
  }
}

function averageOf(group: readonly Candidate[]): Candidate {
  const best = at(group, 0);
  const total = group.reduce((sum, { score }) => sum + score, 0);
  if (!(total > 0)) return best;
  const mean = (read: (each: Candidate) => number) =>
    group.reduce((sum, each) => sum + each.score * read(each), 0) / total;
  return {
    ...best,
    left: mean(({ left }) => left),
    top: mean(({ top }) => top),
    right: mean(({ right }) => right),
    bottom: mean(({ bottom }) => bottom),
    keypoints: best.keypoints.map((_point, index) => ({
      x: mean(({ keypoints }) => at(keypoints, index).x),
      y: mean(({ keypoints }) => at(keypoints, index).y),
    })),
  };
}

/**
 * MediaPipe's weighted suppression: a box is averaged, by score, with those that it would drop, so that it shakes less
 * in a video. It keeps its own score.
 */
export function* suppressWeighted(candidates: readonly Candidate[], overlap: number): Generator<Candidate> {
  let rest = byScore(candidates);
  while (rest.length > 0) {
    const best = at(rest, 0);
    const [group, others]: [Candidate[], Candidate[]] = [[], []];
    for (const each of rest) (each === best || intersectionOverUnion(best, each) > overlap ? group : others).push(each);
    rest = others;
    yield averageOf(group);
  }
}
