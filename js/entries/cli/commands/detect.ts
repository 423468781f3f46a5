import { detect as detectIn } from "#vision";
import { choice, real, whole } from "../arguments.js";
import type { Command } from "../command.js";
import { MANY_HELP } from "../each-file.js";
import { runImageTask, TASK_OPTIONS } from "../image-task.js";
import { detectionLines } from "../outputs/boxes.js";

const OPTIONS = {
  top: whole(1, Infinity, "Print at most the N best. Default: all"),
  "min-score": real("Leave out what scores lower. Default: the model's own threshold, or its family's"),
  overlap: real("Boxes whose intersection over union is above this are one object"),
  format: choice(["yolov5", "yolov8", "end-to-end"], "The form of a YOLO's output, if the model does not show it"),
  ...TASK_OPTIONS,
};

export const detect: Command<typeof OPTIONS> = {
  summary: "Print the boxes and labels that a detector finds in images",
  operands: "<model> <image or folder>...",
  details: `Boxes are in the upright image's pixels. ${MANY_HELP}`,
  options: OPTIONS,
  run(operands, values, list) {
    const { top, "min-score": threshold, overlap, format } = values;
    return runImageTask(operands, values, { top, threshold, overlap, format }, list, async (model, image, options) => {
      const detections = await detectIn(model, image, options);
      return { json: { detections }, lines: detectionLines(detections) };
    });
  },
};
