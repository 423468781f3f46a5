// A head reads one form of detector. It is chosen before the run, since it says how the image is prepared.
import { quoted } from "../../../../errors.js";
import { typeText } from "../../../../tensor/dtypes.js";
import type { Metadata, Signature, Tensor, TensorInfo } from "../../../../types.js";
import { badInput } from "../../../shared/errors.js";
import type { Conventions } from "../../conventions.js";
import type { ImageRun } from "../../run.js";
import type { Layout } from "../../layout.js";
import type { Grid } from "../../segmentation/expand.js";
import { floatsOf } from "../../task.js";
import type { Candidate } from "../candidate.js";
import type { DetectOptions } from "../types.js";

export interface Detector extends Signature {
  metadata: Metadata | undefined;
  /** Its input, as the model declares it. */
  layout: Layout;
  options: DetectOptions;
}

export interface Found {
  candidates: Candidate[];
  /** How many classes the model has, if its outputs show that. */
  classes?: number | undefined;
  /** Gives the logits of a candidate's mask, over the whole input. */
  maskOf?: ((candidate: Candidate) => Grid) | undefined;
}

export interface Head {
  /** What kind of model it reads, for messages. */
  kind: string;
  /** The options that it takes, of those that only some heads do. */
  takes: readonly (keyof DetectOptions)[];
  conventions: Conventions;
  /** The threshold if neither the caller nor the model has one. */
  threshold: number;
  /** Gives the candidates that score `threshold` or more. */
  decode(run: ImageRun, threshold: number): Found;
  /** Gives those that remain of them, best first. */
  suppress(candidates: readonly Candidate[]): Iterable<Candidate>;
}

export interface Output {
  name: string;
  /** The type that the model declares. */
  dtype: TensorInfo["dtype"];
  shape: number[];
  data: Float32Array;
}

export function readOutput({ outputs }: ImageRun, { name, dtype }: TensorInfo): Output {
  const tensor = outputs[name] as Tensor;
  return { name, dtype, shape: tensor.shape, data: floatsOf("detect", name, tensor) };
}

export function unknownForm(outputs: readonly TensorInfo[]): Error {
  const gives = outputs.map((output) => `${quoted(output.name)} ${typeText(output)}`).join(", ") || "nothing";
  const advice = outputs.length > 1 ? `. If one is a YOLO's table, pass its name as "output"` : "";
  return badInput(`detect: the model gives ${gives}, which is not the form of an SSD, a BlazeFace or a YOLO${advice}`);
}

/** Whether the name of an output, in the graph or in the metadata, has one of these words. */
export function isCalled({ name, metadataName }: TensorInfo, words: RegExp): boolean {
  return words.test(metadataName ?? name);
}

/** Gives the only item that passes a test, if just one does. */
export function only<T>(items: readonly T[], accepts: (item: T) => boolean): T | undefined {
  const [item, rival] = items.filter(accepts);
  return rival === undefined ? item : undefined;
}

/** A box's centre or corner that is given as a fraction of the input may lie outside of it, but never this far. */
export const LARGEST_FRACTION = 4;

/** An SSD's small boxes move by a tenth of their size with the way in which the image is sampled. */
export const AS_IN_MEDIAPIPE: Conventions = { smooth: false };
