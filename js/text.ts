/** The end of the last line starts no other. */
export function linesOf(text: string, most?: number): string[] {
  return text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/, most);
}

/** For white space as another language counts it. A pattern that is anchored at the end would take quadratic time. */
export function strip(text: string, space: RegExp, { left = true, right = true } = {}): string {
  let [start, end] = [0, text.length];
  while (left && start < end && space.test(text.charAt(start))) start++;
  while (right && start < end && space.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
