// The corpus as a page of the test server sees it: `await import("/tests/support/corpus-page.js")`.

export { checkModel, readTensors } from "/corpus/check.mjs";

export async function fetchBytes(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** Reads a file that the manifest names: the `read` that the checker asks for. */
export const readCorpusFile = (path) => fetchBytes(`/corpus/${path}`);
