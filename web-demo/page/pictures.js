// Gets pictures from files and from the webcam.

/**
 * @param {string} headline
 * @param {string} message
 */
const failure = (headline, message) => Object.assign(new Error(message), { headline });

const CAMERA_PROBLEMS = {
  NotAllowedError: "The browser was not allowed to use it. Allow the camera for this page, and choose Webcam again.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "Another program may be using it.",
};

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

/**
 * @typedef {object} Webcam
 * @property {() => OffscreenCanvas} frame A still copy, so that an answer is drawn on the frame that it came from.
 * @property {() => void} stop
 */

/**
 * @param {(error: Error) => void} onLost is called if the camera stops by itself
 * @returns {Promise<Webcam>}
 */
export async function startWebcam(onLost) {
  const headline = "The webcam is not available";
  if (!navigator.mediaDevices) throw failure(headline, "A page can use it only over HTTPS, or on localhost.");
  const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  const stop = () => video.srcObject?.getTracks().forEach((track) => track.stop());
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 640 } });
    await video.play();
  } catch (error) {
    stop();
    throw failure(headline, CAMERA_PROBLEMS[error.name] ?? error.message);
  }
  video.srcObject.getVideoTracks()[0].onended = () => onLost(failure(headline, "It was disconnected or turned off."));
  return {
    stop,
    frame() {
      const still = new OffscreenCanvas(video.videoWidth, video.videoHeight);
      still.getContext("2d").drawImage(video, 0, 0);
      return still;
    },
  };
}
