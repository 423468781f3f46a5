// The corpus as a page of the test server sees it: `await import("/tests/support/corpus-page.js")`.

export { checkModel, readTensors } from "/corpus/check.mjs";

/** Reads a file that the manifest names: the `read` that the checker asks for. */
export async function readCorpusFile(path) {
  const response = await fetch(`/corpus/${path}`);
  if (!response.ok) throw new Error(`${response.url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
