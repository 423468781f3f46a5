// Turns values into text that is safe on a terminal.
import { printable } from "../../errors.js";

/** Escapes a name or a label. Its line breaks are escaped too, so that it cannot pose as a line of the output. */
export function shown(text: string): string {
  return printable(text).replace(/[\n\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Lays out indented rows in columns. One very long cell does not widen its column. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(shown));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach(({ length }, column) => (widths[column] = Math.max(widths[column] ?? 0, length > 60 ? 0 : length)));
  }
  return cells.map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd());
}

/** Gives an empty line, a heading and its table, or nothing if there are no rows. */
export function section(heading: string, rows: readonly (readonly string[])[]): string[] {
  return rows.length > 0 ? ["", shown(heading), ...table(rows)] : [];
}

/** Writes a whole number in full, and any other number to `digits` significant digits. */
export function numberText(value: number | bigint, digits = 6): string {
  return String(typeof value === "bigint" || Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits)));
}

export const millisecondsText = (milliseconds: number): string => `${numberText(milliseconds, 3)} ms`;

function jsonValue(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  return ArrayBuffer.isView(value) ? Array.from(value as Uint8Array) : value;
}

/**
 * Numbers that JSON cannot hold become strings. The escapes that `shown` adds are JSON's own, so names parse unchanged.
 */
export const jsonText = (value: unknown): string => shown(JSON.stringify(value, jsonValue));
