// Hands an image file to the library, with the flags as its options.
import { type Tensor, type TensorInfo, TensorlaneError } from "#tensorlane";
import { type ImageOptions, imageToTensor } from "#vision";
import { choice, numbers, type Values } from "../arguments.js";
import { badUsage, Failure } from "../failure.js";
import { asFile, type InputFile } from "../files.js";

export const IMAGE_OPTIONS = {
  range: numbers("LOW,HIGH", [2], "Images: what the pixel values 0 and 255 become, such as 0,1 or -1,1"),
  mean: numbers("M|R,G,B", [1, 3, 4], "Images: with --std, a pixel from 0 to 255 becomes (pixel - mean) / std"),
  std: numbers("S|R,G,B", [1, 3, 4], "Images: see --mean"),
  fit: choice(["stretch", "letterbox", "cover"], "Images: how to resize. Default: stretch, or a task's own way"),
  background: numbers("V|R,G,B", [1, 3], "Images: the colour of bars, and behind transparent pixels"),
  layout: choice(["nhwc", "nchw"], "Images: whether channels come last or first, if the shape allows both"),
};

/** The library's errors name its options, so the command adds how to spell them as flags. The first match counts. */
const SPELLINGS = [
  [/Pass range/, "As flags: --range 0,1 or --range -1,1, or else as in --mean 127.5 --std 127.5"],
  [/Pass layout/, "As flags: --layout nhwc or --layout nchw"],
  [/Pass size/, "As a flag: --size 640"],
  [/pass format/, "As a flag: --format yolov8"],
  [/Pass activation/, "As a flag: --activation NAME"],
  [/Pass (keypointShape|box|outputLayout|"(anchors|box|activation|hasB))/, "Put those in a JSON file, for --options"],
  [/"labels"/, "As a flag: --labels FILE"],
  [/"output"/, "As a flag: --output NAME"],
] as const;

export async function withFlagsInErrors<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof TensorlaneError)) throw error;
    const spelling = SPELLINGS.find(([advice]) => advice.test(error.message))?.[1];
    throw spelling ? new Failure(error.code, `${error.message}.\n${spelling}`) : error;
  }
}

export function imageOptionsOf(values: Values<typeof IMAGE_OPTIONS>): Omit<ImageOptions, "region"> {
  const { range, mean, std, fit, background, layout } = values;
  if (range && (mean ?? std)) throw badUsage("Pass either --range, or --mean and --std, not both");
  if (!mean !== !std) throw badUsage("--mean and --std go together");
  const colour = background?.length === 1 ? background[0] : background;
  return { range, mean, std, fit, layout, background: colour } as ImageOptions;
}

export function imageInput(file: InputFile, info: TensorInfo, values: Values<typeof IMAGE_OPTIONS>): Promise<Tensor> {
  return withFlagsInErrors(imageToTensor(asFile(file), info, imageOptionsOf(values)));
}
