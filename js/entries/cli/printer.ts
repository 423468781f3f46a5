// Prints a command's results, as text or as one JSON document.
import type { List, Result } from "./command.js";
import { print } from "./terminal.js";
import { jsonText } from "./text.js";

/** Results for many files are printed as they come, so that none is kept. In JSON they are the list `files`. */
export function printerOf(asJson: boolean): { list: List; end: (result: Result) => void } {
  let isListing = false;
  const printLines = (lines: readonly string[]) => {
    if (lines.length > 0) print(lines.join("\n"));
  };
  return {
    list({ json, lines }) {
      if (asJson) print((isListing ? "," : '{"files":[\n') + jsonText(json));
      else printLines(lines);
      isListing = true;
    },
    end({ json, lines }) {
      if (asJson) print(isListing ? `],${jsonText(json).slice(1)}` : jsonText(json));
      else printLines(lines);
    },
  };
}
