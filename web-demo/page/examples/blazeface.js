// Turns the outputs of BlazeFace (short range) into faces. For each anchor it gives a logit, and 16 offsets in pixels:
// the centre and size of a box, then the eyes, nose, mouth and ears.

const SIDE = 128;
const LEAST_SCORE = 0.5;
const MOST_OVERLAP = 0.3;

/** The centres of the anchors: two in each cell of a grid of 16 by 16, then six in each of one of 8 by 8. */
const ANCHORS = [
  [16, 2],
  [8, 6],
].flatMap(([cells, each]) =>
  Array.from({ length: cells * cells * each }, (_, index) => {
    const cell = Math.floor(index / each);
    return [cell % cells, Math.floor(cell / cells)].map((position) => ((position + 0.5) * SIDE) / cells);
  }),
);

/** @typedef {{ score: number, points: number[][] }} Face The first two points are the corners of its box. */

/**
 * The intersection of two boxes, over their union.
 * @param {Face} first
 * @param {Face} second
 */
function overlap({ points: a }, { points: b }) {
  const shared = (axis) => Math.max(Math.min(a[1][axis], b[1][axis]) - Math.max(a[0][axis], b[0][axis]), 0);
  const area = ([[left, top], [right, bottom]]) => (right - left) * (bottom - top);
  const both = shared(0) * shared(1);
  return both / (area(a) + area(b) - both);
}

/**
 * Non-maximum suppression that averages the boxes it would drop, by score, so that they shake less in video.
 * @param {Face[]} candidates
 * @returns {Face[]}
 */
function merge(candidates) {
  const groups = [];
  for (const candidate of candidates.toSorted((a, b) => b.score - a.score)) {
    const group = groups.find(([best]) => overlap(best, candidate) > MOST_OVERLAP);
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }
  return groups.map((group) => {
    const weight = group.reduce((sum, { score }) => sum + score, 0);
    const mean = (point, axis) =>
      group.reduce((sum, { score, points }) => sum + score * points[point][axis], 0) / weight;
    return { score: group[0].score, points: group[0].points.map((_, point) => [mean(point, 0), mean(point, 1)]) };
  });
}

/**
 * @param {Float32Array} offsets
 * @param {Float32Array} logits
 * @returns {Face[]} in the pixels of the input tensor
 */
export function decodeFaces(offsets, logits) {
  return merge(
    ANCHORS.flatMap(([anchorX, anchorY], anchor) => {
      const score = 1 / (1 + Math.exp(-logits[anchor]));
      if (!(score >= LEAST_SCORE)) return [];
      const [x, y, width, height, ...marks] = offsets.subarray(16 * anchor, 16 * anchor + 16);
      const points = [
        [x - width / 2, y - height / 2],
        [x + width / 2, y + height / 2],
      ];
      for (let index = 0; index < marks.length; index += 2) points.push([marks[index], marks[index + 1]]);
      return { score, points: points.map(([x, y]) => [anchorX + x, anchorY + y]) };
    }),
  );
}
