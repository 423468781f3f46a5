// Groups texts of similar length into batches, so that there is little padding and few shapes are compiled.
import { roundUp } from "../../util/values.js";

export interface Batch<Text> {
  texts: Text[];
  /** The batch's shape. Rows that have no text are all padding. */
  rows: number;
  length: number;
}

/** A larger batch is no faster, since its activations leave the cache. */
const MOST_TOKENS = 512;
/** Reading all the weights for one more run costs about as much as computing this many tokens. */
const TOKENS_PER_RUN = 16;

type Planner = (lengths: readonly number[]) => { count: number; rows: number; length: number };

const rowsOf = (length: number) => Math.max(Math.floor(MOST_TOKENS / length), 1);

/** Wasm compiles a shape in a few milliseconds, so it gets eight lengths for each doubling, and any number of rows. */
const fitClosely: Planner = (lengths) => {
  const padded = (length: number) => roundUp(length, Math.max(2 ** Math.floor(Math.log2(length)) / 8, 2));
  const length = padded(lengths[0] ?? 1);
  let [count, waste] = [0, 0];
  for (const each of lengths.slice(0, rowsOf(length))) {
    if ((waste += length - padded(each)) > TOKENS_PER_RUN) break;
    count++;
  }
  return { count, rows: count, length };
};

/** A device compiles each shape slowly, and WebNN copies the weights for it. So each length is a power of two, with one row or a full batch. */
const fitLoosely: Planner = (lengths) => {
  const padded = (length: number) => Math.max(2 ** Math.ceil(Math.log2(length)), 16);
  const length = padded(lengths[0] ?? 1);
  const rows = rowsOf(length);
  const count = lengths.slice(0, rows).filter((each) => padded(each) === length).length;
  return 2 * count > rows ? { count, rows, length } : { count: 1, rows: 1, length };
};

/** `mayUseDevice` is called before each batch, since the backend can change. */
export function* batchesOf<Text extends { ids: ArrayLike<number> }>(
  texts: readonly Text[],
  mayUseDevice: () => boolean,
): Generator<Batch<Text>> {
  const sorted = [...texts].sort((a, b) => b.ids.length - a.ids.length);
  for (let done = 0; done < sorted.length;) {
    const next = sorted.slice(done, done + MOST_TOKENS);
    const { count, ...shape } = (mayUseDevice() ? fitLoosely : fitClosely)(next.map(({ ids }) => ids.length || 1));
    yield { texts: next.slice(0, count), ...shape };
    done += count;
  }
}
