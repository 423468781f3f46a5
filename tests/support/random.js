/** A seeded source of choices, for property tests. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9) | 1;
  function fraction() {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  }
  const real = (low, high) => low + (high - low) * fraction();
  /** Both ends are included. */
  const int = (low, high) => Math.floor(real(low, high + 1));
  return { real, int, chance: (share) => fraction() < share, pick: (...items) => items[int(0, items.length - 1)] };
}
