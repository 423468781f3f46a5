// Gets pictures from files.
import { failure } from "../views/error.js";

/** Reading every pixel of a larger photo would stall the page at each run, and show nothing more. */
const LONGEST_SIDE = 1280;

/**
 * @param {File} file
 * @returns {Promise<ImageBitmap>}
 */
export async function readPhoto(file) {
  const whole = await createImageBitmap(file).catch(() => {
    throw failure("The photo cannot be read", `${file.name} is not an image that this browser can open.`);
  });
  const scale = LONGEST_SIDE / Math.max(whole.width, whole.height);
  if (scale >= 1) return whole;
  const [resizeWidth, resizeHeight] = [whole.width, whole.height].map((side) => Math.ceil(side * scale));
  return createImageBitmap(whole, { resizeWidth, resizeHeight, resizeQuality: "high" }).finally(() => whole.close());
}

/**
 * @param {string} url
 * @returns {Promise<ImageBitmap>}
 */
export async function fetchPhoto(url) {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await readPhoto(new File([await response.blob()], url));
  } catch (error) {
    const problem = failure("The photo could not be fetched", `Cannot read ${url}: ${error.message}`);
    throw Object.assign(problem, { code: "fetch-failed" });
  }
}
