// MPNet's relative positions. Each head adds a learnt bias to a score, which depends on how far the key is from the query.

/** transformers uses this many buckets whatever the configuration says: half for keys before the query, and half for those after. */
export const BUCKETS = 32;

/** Distances under 8 have a bucket each. Beyond that, each doubling has two, and the last bucket has all the rest. */
function bucketOf(offset: number): number {
  const distance = Math.min(Math.abs(offset), 127);
  const bucket = distance < 8 ? distance : 33 - Math.clz32(distance ** 2);
  return offset > 0 ? bucket + BUCKETS / 2 : bucket;
}

/** Gives the bucket for each query and key, as a square matrix. */
export function bucketsFor(length: number): Int32Array {
  const byOffset = Int32Array.from({ length: 2 * length }, (_, index) => bucketOf(index - length));
  const buckets = new Int32Array(length * length);
  for (let query = 0; query < length; query++)
    buckets.set(byOffset.subarray(length - query, 2 * length - query), query * length);
  return buckets;
}
