// Makes an input of an image file.
import { type Tensor, type TensorInfo, TensorlaneError } from "#tensorlane";
import { type ImageOptions, imageToTensor } from "#vision";
import { choice, numbers, type Values } from "../arguments.js";
import { badUsage, Failure } from "../failure.js";
import type { InputFile } from "../files.js";

export const IMAGE_OPTIONS = {
  range: numbers("LOW,HIGH", [2], "Images: what the pixel values 0 and 255 become, such as 0,1 or -1,1"),
  mean: numbers("M|R,G,B", [1, 3, 4], "Images: with --std, a pixel from 0 to 255 becomes (pixel - mean) / std"),
  std: numbers("S|R,G,B", [1, 3, 4], "Images: see --mean"),
  fit: choice(["stretch", "letterbox"], "Images: how to resize. Default: stretch"),
  background: numbers("V|R,G,B", [1, 3], "Images: the colour of bars, and behind transparent pixels"),
  layout: choice(["nhwc", "nchw"], "Images: whether channels come last or first, if the shape allows both"),
};

/** The library's errors name its options, so the command adds how to spell them as flags. */
const SPELLINGS = [
  [/Pass range/, "As flags: --range 0,1 or --range -1,1, or else as in --mean 127.5 --std 127.5"],
  [/Pass layout/, "As flags: --layout nhwc or --layout nchw"],
] as const;

export async function imageInput(
  { bytes, name }: InputFile,
  info: TensorInfo,
  { range, mean, std, fit, background, layout }: Values<typeof IMAGE_OPTIONS>,
): Promise<Tensor> {
  if (range && (mean ?? std)) throw badUsage("Pass either --range, or --mean and --std, not both");
  if (!mean !== !std) throw badUsage("--mean and --std go together");
  const options = { range, mean, std, fit, layout, background: background?.length === 1 ? background[0] : background };
  try {
    return await imageToTensor(bytes, info, options as ImageOptions);
  } catch (error) {
    if (!(error instanceof TensorlaneError)) throw error;
    const spelling = SPELLINGS.find(([advice]) => advice.test(error.message))?.[1];
    throw new Failure(error.code, `${name}: ${error.message}${spelling ? `.\n${spelling}` : ""}`);
  }
}
