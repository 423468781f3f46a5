// Turns a command's arguments into the tensors that a model runs on.
import { quoted } from "../../../errors.js";
import { typeText } from "../../../tensor/dtypes.js";
import type { Tensor, TensorInfo } from "../../../types.js";
import { at } from "../../../util/values.js";
import { texts, type Values } from "../arguments.js";
import { badUsage, badUsageForFile } from "../failure.js";
import { type InputFile, readInputFile } from "../files.js";
import { type Format, formatOf } from "../formats/detect.js";
import { readJson } from "../formats/json.js";
import { readNpy } from "../formats/npy.js";
import { progress, warn } from "../terminal.js";
import { assignPaths, assignShapes, takesText } from "./assign.js";
import { AUDIO_OPTIONS, audioInput } from "./audio.js";
import { convert } from "./convert.js";
import { generate } from "./generate.js";
import { IMAGE_OPTIONS, imageInput } from "./image.js";

export const INPUT_OPTIONS = {
  shape: texts("[NAME=]SIZES", "Settles an input's free sizes, as in 1,128. It may be repeated"),
  ...IMAGE_OPTIONS,
  ...AUDIO_OPTIONS,
};

export const INPUT_HELP = `An input is an image (JPEG, PNG, WebP, GIF or BMP), a .npy, WAV or JSON file, or "-" for the standard input.
Give them in the model's order, or as name=path.`;

type InputValues = Values<typeof INPUT_OPTIONS>;

type Reader = (file: InputFile, info: TensorInfo, options: InputValues) => Tensor | Promise<Tensor>;

const READERS: Record<Format, Reader> = {
  image: imageInput,
  sound: audioInput,
  npy: (file, info) => convert(file.name, readNpy(file), info),
  json: (file, info) => convert(file.name, readJson(file), info),
};

const OWN_OPTIONS = [
  ["image", "an image", IMAGE_OPTIONS],
  ["sound", "a WAV file", AUDIO_OPTIONS],
] as const;

/**
 * Refuses options that apply to no input. Ignoring `--range` beside a .npy file would let the user believe that it was
 * normalized.
 */
export function refuseIdleOptions(formats: ReadonlySet<Format>, options: InputValues): void {
  for (const [format, noun, own] of OWN_OPTIONS) {
    const idle = formats.has(format) ? undefined : Object.keys(own).find((name) => name in options);
    if (idle) throw badUsageForFile(`--${idle} applies to ${noun}, and no input is one`);
  }
}

export interface Gathered {
  /** The tensors, in the order of the model's inputs. */
  tensors: Tensor[];
  /** A description of each input, without its data. An input without a file was generated. */
  sources: (Pick<Tensor, "dtype" | "shape"> & { name: string; file: string | null })[];
}

export async function gatherInputs(
  infos: readonly TensorInfo[],
  operands: readonly string[],
  options: InputValues & { generate?: boolean },
  read: (path: string) => InputFile | Promise<InputFile> = readInputFile,
): Promise<Gathered> {
  const paths = assignPaths(infos, operands);
  const shapes = assignShapes(infos, options.shape ?? []);
  const missing = infos.filter((info) => !paths.has(info)).map(({ name }) => name);
  if (missing.length > 0 && !options.generate) {
    throw badUsage(`There is no file for ${quoted(...missing)}. ${takesText(infos)}. Give one, or pass --generate`);
  }

  const gathered: Gathered = { tensors: [], sources: [] };
  const formats = new Set<Format>();
  const namedSizes = new Map<string | null | undefined, number>();
  // The inputs of which most is known come first, since they settle the named sizes of those that are generated.
  const rank = ([, info]: [number, TensorInfo]) => (paths.has(info) ? 0 : shapes.has(info) ? 1 : 2);
  for (const [index, declared] of [...infos.entries()].sort((a, b) => rank(a) - rank(b))) {
    const info = { ...declared, shape: shapes.get(declared) ?? declared.shape };
    const path = paths.get(declared);
    let tensor: Tensor;
    if (path === undefined) {
      info.shape &&= info.shape.map((size, axis) =>
        size < 0 ? (namedSizes.get(info.axisNames?.[axis]) ?? size) : size,
      );
      tensor = generate(info, index);
      if (info.shape?.includes(-1, 1) ?? true) {
        warn(`The input ${quoted(info.name)} is generated as ${typeText(tensor)}. --shape sets its free sizes`);
      }
    } else {
      const file = await read(path);
      const format = formatOf(file);
      formats.add(format);
      progress(`Reading ${file.name}`);
      tensor = await READERS[format](file, info, options);
    }
    const { dtype, shape } = tensor;
    for (const [axis, name] of info.axisNames?.entries() ?? []) {
      if (name && !namedSizes.has(name)) namedSizes.set(name, at(shape, axis));
    }
    gathered.tensors[index] = tensor;
    gathered.sources[index] = { name: info.name, dtype, shape, file: path ?? null };
  }
  refuseIdleOptions(formats, options);
  return gathered;
}

export function sourceRows({ sources }: Gathered): string[][] {
  return sources.map((source) => [source.name, typeText(source), source.file ?? "generated"]);
}
