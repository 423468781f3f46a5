/** Lays rows of cells out as lines, with the first column to the left and the others to the right. */
export function align(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((cells) => cells[column].length)));
  const pad = (cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]));
  return rows.map((cells) => cells.map(pad).join("   ").trimEnd());
}

export const percent = (share, digits = 0) => (Number.isFinite(share) ? `${(100 * share).toFixed(digits)}%` : "-");

export const threadsTitle = (threads) => (threads === 1 ? "1 thread" : `${threads} threads`);
