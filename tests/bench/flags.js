// Reads the values of the flags that the benchmarks share.

export function count(flag, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${flag} takes a whole number above 0, not "${text}".`);
  return Number(text);
}

export const counts = (flag, text) => text.split(",").map((each) => count(flag, each));

/** Reads a list of models and of `sets` of them. A hyphen may stand for a space in a set's name. */
export function modelNames(text, sets) {
  const expand = (name) => Object.entries(sets).find(([set]) => set === name.replaceAll("-", " "))?.[1] ?? name;
  return [...new Set(text.split(",").flatMap(expand))];
}
