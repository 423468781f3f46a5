/** Splits a text into lines. A line break at the very end does not start another line. */
export function linesOf(text: string, most?: number): string[] {
  return text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/, most);
}
