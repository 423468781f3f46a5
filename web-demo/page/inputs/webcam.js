// Gets pictures from the webcam.
import { failure } from "../views/error.js";

const CAMERA_PROBLEMS = {
  NotAllowedError: "The browser was not allowed to use it. Allow the camera for this page, and choose Webcam again.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "Another program may be using it.",
};

/**
 * @typedef {object} Webcam
 * @property {() => Promise<{ picture: HTMLVideoElement, still: OffscreenCanvas }>} nextFrame
 *   The still is a copy, so that an answer is drawn on the frame that it came from.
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
    async nextFrame() {
      await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
      const still = new OffscreenCanvas(video.videoWidth, video.videoHeight);
      still.getContext("2d").drawImage(video, 0, 0);
      return { picture: video, still };
    },
  };
}
