import { join } from "node:path";
import { type Segmentation, segment as segmentIn } from "#vision";
import { quoted } from "../../../errors.js";
import { bestFirst } from "../../../util/ranking.js";
import { at } from "../../../util/values.js";
import { real, text } from "../arguments.js";
import type { Command } from "../command.js";
import { MANY_HELP, type Turn } from "../each-file.js";
import { badUsage } from "../failure.js";
import { writeMask } from "../formats/png.js";
import { runImageTask, TASK_OPTIONS } from "../image-task.js";
import { IMAGES, isFolder } from "../inputs/folders.js";
import { replaceFiles } from "../outputs/replace.js";
import { makeFolder, saveWhole } from "../outputs/save.js";
import { numberText, shown, table } from "../text.js";

const OPTIONS = {
  save: text("FILE.png|FOLDER", "Write the mask there, as a PNG whose palette indices are the classes"),
  "min-score": real("The score from which a pixel is the subject, for a model with one mask. Default: 0.5"),
  ...TASK_OPTIONS,
};

async function saveMask(target: string, mask: Segmentation, turn: Turn): Promise<string> {
  const { isOneOfMany, isInput, claimStem } = turn;
  if (/\.png$/i.test(target)) {
    if (isOneOfMany) throw badUsage("There is a mask for each image, so --save must name a folder");
    if (isInput(target)) throw badUsage(`--save would replace the image ${quoted(target)} with its mask`);
    await saveWhole(target, writeMask(mask));
    return target;
  }
  if (IMAGES.extensions.test(target) && !(await isFolder(target)))
    throw badUsage(`A mask is written as a PNG, so --save must end in .png or name a folder, not ${quoted(target)}`);
  const pathOf = (stem: string) => join(target, `${stem}.mask.png`);
  const path = pathOf(claimStem((stem) => isInput(pathOf(stem))));
  await makeFolder(target);
  await replaceFiles([{ path, name: path, contents: () => writeMask(mask) }]);
  return path;
}

/** Gives the classes that the mask has, largest first. */
function areasOf({ classes, labels }: Segmentation): { index: number; label: string | undefined; pixels: number }[] {
  const counts = new Array<number>(256).fill(0);
  for (const index of classes) counts[index] = (counts[index] ?? 0) + 1;
  return bestFirst(counts, 1).map((index) => ({ index, label: labels?.[index], pixels: at(counts, index) }));
}

export const segment: Command<typeof OPTIONS> = {
  summary: "Print how much of each image a segmenter gives to each class, and save its mask",
  operands: "<model> <image or folder>...",
  details: `A mask has the upright image's size. ${MANY_HELP}`,
  options: OPTIONS,
  run(operands, values, list) {
    const { save, "min-score": threshold } = values;
    return runImageTask(operands, values, { threshold }, list, async (model, image, options, turn) => {
      const mask = await segmentIn(model, image, options);
      const { width, height } = mask;
      const file = save === undefined ? undefined : await saveMask(save, mask, turn);
      const classes = areasOf(mask);
      const share = (pixels: number) => `${numberText((100 * pixels) / (width * height), 3)}%`;
      const rows = classes.map(({ index, label = "", pixels }) => [share(pixels), `#${index}`, label]);
      const heading = shown(`${width} x ${height} pixels${file ? `  -> ${file}` : ""}`);
      return { json: { width, height, classes, file }, lines: [heading, ...table(rows)] };
    });
  },
};
