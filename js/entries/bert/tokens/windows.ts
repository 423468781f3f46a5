// Covers a text that is too long for the model with windows that overlap.

export interface Window {
  start: number;
  end: number;
  /**
   * The range of tokens that this window labels. In an overlap, a token goes to the window that has more context around
   * it.
   */
  from: number;
  to: number;
}

/** Yields the windows that Python's tokenizers give for a `stride` of a quarter of `size`. */
export function* windowsOver(count: number, size: number): Generator<Window> {
  const overlap = Math.floor(size / 4);
  const margin = Math.floor(overlap / 2);
  for (let start = 0, from = 0; ; start += size - overlap) {
    const end = Math.min(start + size, count);
    const to = end < count ? end - margin : end;
    yield { start, end, from, to };
    if (end === count) return;
    from = to;
  }
}
