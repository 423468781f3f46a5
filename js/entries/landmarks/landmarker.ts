import { TensorlaneError } from "#tensorlane";
import type { Model, Placement } from "../../types.js";
import { abortable } from "../../util/abort.js";
import { Queue } from "../../util/queue.js";
import { type Rules, signal } from "../../util/rules.js";
import { ASYNC_DISPOSE, at, describeValue } from "../../util/values.js";
import { badInput, checkOptions } from "../shared/errors.js";
import { performOn, release } from "../vision/jobs/perform.js";
import { captureImage } from "../vision/source.js";
import type { ImageSource } from "../vision/types.js";
import { BLENDSHAPES } from "./blendshapes.js";
import { type Frame, LANDMARKS_JOB, type Question, type Setup, type Track } from "./job.js";
import { KINDS } from "./kinds/index.js";
import type { Points } from "./regions.js";
import type { Landmark, Landmarker, LandmarkKind, LandmarkOptions, Subject } from "./types.js";

const RULES: Rules<LandmarkOptions> = { signal };

function landmarksOf(points: Points, count: number, visibility: Float32Array | undefined): Landmark[] {
  const landmarks: Landmark[] = [];
  for (let index = 0; index < count; index++) {
    const [x, y, z] = [points[3 * index] as number, points[3 * index + 1] as number, points[3 * index + 2] as number];
    landmarks.push(visibility ? { x, y, z, visibility: visibility[index] as number } : { x, y, z });
  }
  return landmarks;
}

function subjectOf({ score, points, world, visibility, rightness, blendshapes }: Track, count: number): Subject {
  return {
    score,
    landmarks: landmarksOf(points, count, visibility),
    ...(world && { worldLandmarks: landmarksOf(world, count, visibility) }),
    ...(rightness !== undefined && { handedness: rightness > 0.5 ? "right" : "left" }),
    ...(blendshapes && {
      blendshapes: Object.fromEntries(BLENDSHAPES.map((name, index) => [name, at(blendshapes, index)])),
    }),
  };
}

export interface Parts {
  /** They are in the order that `LANDMARKS_JOB` takes. */
  models: readonly Model[];
  setup: Setup;
  /** The number of a subject's landmarks. */
  count: number;
  maxQueue: number;
}

/** Checks each call, keeps the calls in order, and remembers the last frame. */
export class LoadedLandmarker implements Landmarker {
  readonly kind: LandmarkKind;
  readonly connections: Landmarker["connections"];
  readonly #parts: Parts;
  readonly #queue: Queue;
  #last: { frame: Frame; milliseconds: number } | undefined;
  #disposal: Promise<void> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#queue = new Queue(1, parts.maxQueue);
    this.kind = parts.setup.kind;
    this.connections = KINDS[this.kind].paths
      .flatMap((path) => path.slice(1).map((to, index) => [at(path, index), to] as const))
      .filter(([from]) => from < parts.count);
  }

  get placement(): Placement {
    return at(this.#parts.models, 0).placement;
  }

  detect(image: ImageSource, options: LandmarkOptions = {}): Promise<Subject[]> {
    return this.#find("detect", image, undefined, options);
  }

  async track(frame: ImageSource, milliseconds: number, options: LandmarkOptions = {}): Promise<Subject[]> {
    if (!Number.isFinite(milliseconds))
      throw badInput(
        `track: the second argument must be the frame's time in milliseconds, not ${describeValue(milliseconds)}`,
      );
    return this.#find("track", frame, milliseconds, options);
  }

  dispose(): Promise<void> {
    return (this.#disposal ??= this.#queue.addAlone(async () => {
      await Promise.all(this.#parts.models.map((model) => model.dispose()));
    }));
  }

  [ASYNC_DISPOSE](): Promise<void> {
    return this.dispose();
  }

  #questionAt(milliseconds: number | undefined): Question {
    const [{ setup }, last] = [this.#parts, this.#last];
    if (milliseconds === undefined) return { setup: { ...setup, smooth: false } };
    if (!last || milliseconds < last.milliseconds) return { setup };
    return { setup, last: { ...last.frame, seconds: (milliseconds - last.milliseconds) / 1000 } };
  }

  async #find(
    caller: string,
    image: ImageSource,
    milliseconds: number | undefined,
    options: LandmarkOptions,
  ): Promise<Subject[]> {
    if (this.#disposal) throw new TensorlaneError("disposed", `${caller}: the landmarker has been disposed of`);
    checkOptions(caller, options, RULES);
    const { signal } = options;
    signal?.throwIfAborted();
    this.#queue.requireSpace(caller);
    const capturing = Promise.resolve(captureImage(image, true));
    // The call reports a failure when its turn comes, which it may never do.
    capturing.catch(() => undefined);
    let hasStarted = false as boolean;
    const work = async () => {
      hasStarted = true;
      const capture = await abortable(capturing, signal, release);
      const frame = await performOn(LANDMARKS_JOB, this.#parts.models, capture, this.#questionAt(milliseconds), {
        signal,
      });
      signal?.throwIfAborted();
      if (milliseconds !== undefined) this.#last = { frame, milliseconds };
      return frame.tracks.map((track) => subjectOf(track, this.#parts.count));
    };
    try {
      return await this.#queue.add(work, signal);
    } finally {
      if (!hasStarted) capturing.then(release, () => undefined);
    }
  }
}
