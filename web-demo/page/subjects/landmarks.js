// A landmarker: an example's pair of models, or a visitor's .task bundle.
import { loadLandmarker } from "tensorlane/landmarks";
import { showDetails } from "../views/details.js";
import { openModel } from "./open.js";

/**
 * @typedef {import("tensorlane/landmarks").Landmarker} Landmarker
 * @typedef {import("../inputs/sources.js").Input} Input
 */

/** While fewer than this are in view, every frame also runs the detector. The model of poses is made for one person. */
const MOST_FOUND = { face: 5, hand: 2, pose: 1 };
/** A bundle's kind is not known until it has loaded. */
const MOST_FOR_A_BUNDLE = 2;

const NAMES = { face: "Face", hand: "Hand", pose: "Person", left: "Left hand", right: "Right hand" };

const BLENDSHAPES_NOTE =
  "For blendshapes, such as a smile or a blink, drop MediaPipe's face_landmarker.task on this page.";

/** @implements {import("../demo.js").Subject} */
export class LandmarkSubject {
  #source;
  #max;

  /**
   * @param {string} name
   * @param {File | { kind: "face" | "hand" | "pose", detector: string, landmarks: string }} source
   */
  constructor(name, source) {
    this.name = name;
    this.#source = source;
    this.#max = MOST_FOUND[source.kind] ?? MOST_FOR_A_BUNDLE;
  }

  /** @param {import("tensorlane").SourceOptions} options */
  async read(options) {
    if (!(this.#source instanceof File)) {
      const detector = await openModel(this.#source.detector, options);
      const landmarks = await openModel(this.#source.landmarks, options);
      options.signal.throwIfAborted();
      this.#source = { ...this.#source, detector: detector.file, landmarks: landmarks.file };
      showDetails([
        { ...detector, title: "Inside the detector" },
        { ...landmarks, title: "Inside the landmark model" },
      ]);
    }
    this.sources = ["photo", "webcam"];
  }

  /** @param {import("tensorlane").LoadOptions} options */
  load(options) {
    return loadLandmarker(this.#source, { ...options, max: this.#max });
  }

  /**
   * @param {Landmarker} landmarker
   * @param {Input} input
   * @param {AbortSignal} signal
   * @returns {Promise<import("../answers.js").Answer>}
   */
  async answer(landmarker, { source, picture }, signal) {
    const { kind, connections } = landmarker;
    const results = await (source === "webcam"
      ? landmarker.track(picture, performance.now(), { signal })
      : landmarker.detect(picture, { signal }));
    const found = results.map((each) => ({ ...each, label: NAMES[each.handedness ?? kind] }));
    const notes = [
      found.length === this.#max && `The demo looks for no more than ${this.#max}.`,
      kind === "face" && found.some(({ blendshapes }) => !blendshapes) && BLENDSHAPES_NOTE,
    ];
    return { kind: "landmarks", of: kind, connections, found, note: notes.filter(Boolean).join(" ") };
  }

  /**
   * @param {Input} input
   * @param {AbortSignal} signal
   */
  async trial({ still }, signal) {
    return (landmarker) => landmarker.detect(still, { signal });
  }
}
