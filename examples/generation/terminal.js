/**
 * Removes the control characters, by which text could command a terminal or reorder itself. Tabs and line feeds stay.
 * @param {string} text
 */
export const printable = (text) => text.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu, "");

/**
 * Runs a program's body. A failure ends in one line, not a stack trace.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(`error: ${printable(error instanceof Error ? error.message : String(error))}`);
    process.exitCode = 1;
  }
}
