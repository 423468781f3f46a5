// Reads and describes a model, and keeps its file so that each backend can compile it without another download.
import { inspectModel } from "tensorlane";

/**
 * @param {File | string} source a file or a URL
 * @param {import("tensorlane").InspectOptions} options
 * @returns {Promise<{ file: Blob, info: import("tensorlane").ModelInfo }>}
 */
export async function openModel(source, options) {
  let copy;
  // The copy must be of the whole file, so a download that breaks off starts again, without its Range header.
  async function fetchAndKeep(url, { signal }) {
    const response = await fetch(url, { signal });
    copy = response.clone();
    return response;
  }
  const info = await inspectModel(source, { ...options, fetch: fetchAndKeep });
  return { info, file: copy ? await copy.blob() : source };
}
