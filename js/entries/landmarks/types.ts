// The public types. docs/landmarks.md is their manual.
/// <reference lib="esnext.disposable" preserve="true" />

import type { LoadOptions, ModelSource, Placement, RunOptions } from "../../types.js";
import type { ImageSource } from "../vision/types.js";

export type LandmarkKind = "face" | "hand" | "pose";

/** MediaPipe's models for one kind of subject, as separate files. */
export interface LandmarkModels {
  kind: LandmarkKind;
  detector: ModelSource;
  landmarks: ModelSource;
  /** For faces only. It needs a model of landmarks that has the irises. */
  blendshapes?: ModelSource | undefined;
}

export interface LandmarkerOptions extends Omit<LoadOptions, "shapes" | "externalData" | "concurrency"> {
  /** How many subjects to give at most, 1 by default. */
  max?: number | undefined;
  /** The least score of a subject, from the detector and from the model of landmarks. It is 0.5 by default. */
  threshold?: number | undefined;
  /** With false, `track` does not steady the landmarks of faces and poses. */
  smooth?: boolean | undefined;
  /** Chooses among the kinds of a bundle that has several. */
  kind?: LandmarkKind | undefined;
}

export interface Landmark {
  x: number;
  y: number;
  /** The depth, in the units of `x`. A smaller one is nearer to the camera. */
  z: number;
  /** For poses, the probability that the point is in the image and not hidden. */
  visibility?: number;
}

/** A face, a hand or a body. */
export interface Subject {
  /** The probability that the subject is there. */
  score: number;
  /** They are in the upright image's pixels. */
  landmarks: Landmark[];
  /** For hands and poses, the same points in metres from the subject's centre. */
  worldLandmarks?: Landmark[];
  /** Which of the person's hands it is, if the image is not mirrored. */
  handedness?: "left" | "right";
  /** A face's expression: a weight from 0 to 1 for each name, such as "jawOpen". */
  blendshapes?: Record<string, number>;
}

export type LandmarkOptions = Pick<RunOptions, "signal">;

export interface Landmarker extends AsyncDisposable {
  readonly kind: LandmarkKind;
  /** The pairs of landmarks that a drawing joins: a face's contours, or the bones of a hand or a body. */
  readonly connections: readonly (readonly [from: number, to: number])[];
  /** Where the model of landmarks runs. */
  readonly placement: Placement;
  /** Finds the subjects in one image. It does not affect `track`. */
  detect(image: ImageSource, options?: LandmarkOptions): Promise<Subject[]>;
  /**
   * Follows the subjects from the last frame of a video to this one, and runs the detector only while there are fewer than
   * `max`. An earlier time than the last frame's, or another size, starts afresh.
   */
  track(frame: ImageSource, milliseconds: number, options?: LandmarkOptions): Promise<Subject[]>;
  /** Waits for the calls that were accepted, and frees the models. It may be called again. */
  dispose(): Promise<void>;
}
