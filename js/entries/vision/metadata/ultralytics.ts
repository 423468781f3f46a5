// Reads how a model is to be run from the dictionary of Ultralytics' exporters. The main entry has read its labels.
import { findDictionary } from "../../../execution/metadata/dictionary.js";
import type { Metadata } from "../../../types.js";
import type { Conventions } from "../conventions.js";

export interface Export {
  /** YOLOv5's exporter records none. */
  task: string | undefined;
  /** RT-DETR is exported as a "detect" too, but its output is not YOLO's. */
  isTransformer: boolean;
  /** Whether it says that it suppresses its own boxes. Older versions do not. */
  isEndToEnd: boolean;
  /** Only ONNX exports are known to count pixels. TFLite's differ from one version to the next. */
  isOnnx: boolean;
  keypointShape: readonly [count: number, numbers: number] | undefined;
  conventions: Conventions;
}

export const YOLO_LETTERBOX: Conventions = { fit: "letterbox", background: 114 };

const known = new WeakMap<Metadata, Export | undefined>();

function read({ properties, files, task, description = "" }: Metadata): Export | undefined {
  const file = Object.values(files).find((each) => findDictionary([each]));
  const isOnnx = properties?.["stride"] !== undefined && properties["names"] !== undefined;
  if (!file && !isOnnx) return undefined;
  const text = isOnnx ? JSON.stringify(properties) : new TextDecoder().decode(file);
  const pairOf = (key: string) => {
    const found = new RegExp(`["']${key}["']\\s*:\\s*"?[[(]\\s*(\\d+)\\s*,\\s*(\\d+)`).exec(text);
    return found ? ([Number(found[1]), Number(found[2])] as const) : undefined;
  };
  const size = pairOf("imgsz");
  return {
    task,
    isTransformer: /["']RTDETRDecoder["']/.test(text) || /^Ultralytics rt-?detr/i.test(description),
    isEndToEnd: /["'](end2end|nms)["']\s*:\s*"?true/i.test(text),
    isOnnx,
    keypointShape: pairOf("kpt_shape"),
    conventions: { ...YOLO_LETTERBOX, range: [0, 1], size: size && [size[1], size[0]] },
  };
}

export function exportOf(metadata: Metadata | undefined): Export | undefined {
  if (metadata && !known.has(metadata)) known.set(metadata, read(metadata));
  return metadata && known.get(metadata);
}
