/** The end of the last line starts no other. */
export function linesOf(text: string, most?: number): string[] {
  return text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/, most);
}
