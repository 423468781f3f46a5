// Finds the subjects of one frame. It keeps nothing: what tracking knows of the last frame comes in, and goes out anew.
import type { Tensor } from "../../types.js";
import { at } from "../../util/values.js";
import type { Hosted, Job } from "../vision/jobs/job.js";
import type { Size } from "../vision/limits.js";
import { type Affine, rotation } from "../vision/sampling/affine.js";
import type { Picture } from "../vision/sampling/picture.js";
import { type Preparation, sample } from "../vision/sampling/sample.js";
import { toRegion } from "../vision/sampling/view.js";
import type { Region } from "../vision/types.js";
import { inputOf } from "./blendshapes.js";
import { findRegions, overlapOf } from "./detector.js";
import { KINDS } from "./kinds/index.js";
import type { Kind, Reading } from "./kinds/kind.js";
import { isSound, type Points } from "./regions.js";
import { type Steadied, steady } from "./smoothing.js";
import type { LandmarkKind } from "./types.js";

/** What a landmarker has found out about its models, and its options. */
export interface Setup {
  kind: LandmarkKind;
  landmarks: Preparation;
  detector: Preparation;
  hasBlendshapes: boolean;
  max: number;
  threshold: number;
  smooth: boolean;
}

/** A subject, with its points in the image's pixels. */
export interface Track extends Reading {
  /** Where to look for it in the next frame. */
  region: Region;
  blendshapes?: Float32Array;
  memory?: { image: Steadied; world: Steadied | undefined };
}

export interface Frame extends Size {
  tracks: Track[];
}

export interface Question {
  setup: Setup;
  /** The frame before this one, and the time since. */
  last?: Frame & { seconds: number };
}

/** A detection that overlaps a tracked region by more than this is the same subject. */
const SAME_REGION = 0.5;
/** Two readings are of one subject if about half of their points lie within this share of a region's side. */
const SAME_POINT = 0.04;
const VISIBILITY_SHARE = 0.1;

const floatsOf = (outputs: readonly Tensor[]) => outputs.map(({ data }) => data as Float32Array);

/** Maps the points in place. `depth` scales z. */
function project(points: Points, [a, b, c, d, e, f]: Affine, depth: number): void {
  for (let index = 0; index < points.length; index += 3) {
    const [x, y] = [points[index] as number, points[index + 1] as number];
    points[index] = a * x + c * y + e;
    points[index + 1] = b * x + d * y + f;
    (points[index + 2] as number) *= depth;
  }
}

async function look(picture: Picture, region: Region, setup: Setup, model: Hosted): Promise<Track | undefined> {
  const kind = KINDS[setup.kind];
  const { layout } = setup.landmarks;
  const { data, shape } = sample(picture, { ...setup.landmarks, region });
  const reading = kind.read(floatsOf(await model.run({ data, shape })), layout.width);
  if (!(reading.score >= setup.threshold)) return undefined;
  project(reading.points, toRegion(region, layout), region.width / layout.width);
  if (reading.world) project(reading.world, rotation(region.angle ?? 0), 1);
  const next = kind.regionOf(reading.points);
  return isSound(next) ? { ...reading, region: next } : undefined;
}

function isSame(one: Track, other: Track): boolean {
  const reach = SAME_POINT * Math.max(one.region.width, other.region.width);
  const gapAt = (index: number) => (one.points[index] as number) - (other.points[index] as number);
  let near = 0;
  for (let index = 0; index < one.points.length; index += 3)
    near += Number(Math.hypot(gapAt(index), gapAt(index + 1)) < reach);
  return near >= Math.floor(one.points.length / 6);
}

function steadied(track: Track, { smoothing }: Kind, before: Track | undefined, seconds: number): Track {
  if (!smoothing) return track;
  const { points, world, visibility, region } = track;
  const image = steady(smoothing.image, points, before?.memory?.image, seconds, smoothing.sizeOf(points, region));
  const inWorld = world && smoothing.world && steady(smoothing.world, world, before?.memory?.world, seconds, 1);
  const last = before?.visibility;
  return {
    ...track,
    points: image.values,
    ...(inWorld && { world: inWorld.values }),
    ...(visibility &&
      last && { visibility: last.map((old, index) => old + VISIBILITY_SHARE * (at(visibility, index) - old)) }),
    memory: { image, world: inWorld },
  };
}

async function find(picture: Picture, { setup, last }: Question, models: readonly Hosted[]): Promise<Frame> {
  const { width, height } = picture;
  const kind = KINDS[setup.kind];
  const tracks: Track[] = [];
  const add = async (region: Region, before?: Track) => {
    const track = await look(picture, region, setup, at(models, 0));
    if (!track || tracks.some((other) => isSame(track, other))) return;
    tracks.push(setup.smooth ? steadied(track, kind, before, last?.seconds ?? 0) : track);
  };

  if (last?.width === width && last.height === height) for (const track of last.tracks) await add(track.region, track);
  if (tracks.length < setup.max) {
    const followed = [...tracks];
    const { data, shape, transform } = sample(picture, setup.detector);
    const outputs = floatsOf(await at(models, 1).run({ data, shape }));
    let room = setup.max - tracks.length;
    for (const region of findRegions(outputs, setup.detector.layout, transform, kind.detector, setup.threshold)) {
      if (!isSound(region) || followed.some((track) => overlapOf(region, track.region) > SAME_REGION)) continue;
      await add(region);
      if (--room === 0) break;
    }
  }
  if (setup.hasBlendshapes) {
    for (const track of tracks) track.blendshapes = at(floatsOf(await at(models, 2).run(inputOf(track.points))), 0);
  }
  return { width, height, tracks };
}

/** Its models are that of landmarks, the detector, and that of blendshapes if there is one. */
export const LANDMARKS_JOB: Job<Question, Frame> = {
  name: "landmarks",
  plan: (question, models) => ({ read: (picture) => find(picture, question, models) }),
};
