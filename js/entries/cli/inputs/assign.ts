// Works out which input each argument is meant for.
import { existsSync } from "node:fs";
import { quoted } from "../../../errors.js";
import { matches, typeText } from "../../../tensor/dtypes.js";
import type { TensorInfo } from "../../../types.js";
import { badUsage } from "../failure.js";
import { inputText } from "./convert.js";

export function takesText(infos: readonly TensorInfo[]): string {
  return `The model takes ${infos.map((info) => `${quoted(info.name)} ${typeText(info)}`).join(", ") || "no inputs"}`;
}

/**
 * Both a name and a path may contain "=", so this looks for the model's own input names, and the longest match wins.
 */
function splitName(infos: readonly TensorInfo[], argument: string): [TensorInfo | undefined, string] {
  const [info] = infos
    .filter(({ name }) => argument.startsWith(`${name}=`))
    .sort((a, b) => b.name.length - a.name.length);
  if (info) return [info, argument.slice(info.name.length + 1)];
  if (!argument.includes("=") || existsSync(argument) || /^https?:/i.test(argument)) return [undefined, argument];
  throw badUsage(`${quoted(argument)} does not start with an input's name, nor is it a file. ${takesText(infos)}`);
}

/** Assigns each path to an input. Paths without a name go to the inputs that are left, in order. */
export function assignPaths(infos: readonly TensorInfo[], operands: readonly string[]): Map<TensorInfo, string> {
  const named = operands.map((operand) => splitName(infos, operand));
  const left = infos.filter((info) => !named.some(([each]) => each === info));
  const paths = new Map<TensorInfo, string>();
  for (const [chosen, path] of named) {
    const info = chosen ?? left.shift();
    if (!info) throw badUsage(`There is no input left for ${quoted(path)}. ${takesText(infos)}`);
    if (paths.has(info)) throw badUsage(`The input ${quoted(info.name)} is given twice`);
    paths.set(info, path);
  }
  if (named.filter(([, path]) => path === "-").length > 1) throw badUsage('Only one input can be "-"');
  return paths;
}

/** A shape without a name applies to every input that has a dynamic size. */
export function assignShapes(infos: readonly TensorInfo[], values: readonly string[]): Map<TensorInfo, number[]> {
  const shapes = new Map<TensorInfo, number[]>();
  for (const value of values) {
    const [chosen, sizes] = splitName(infos, value);
    if (!/^\d+(,\d+)*$/.test(sizes)) throw badUsage(`--shape must be sizes such as 1,128, not ${quoted(sizes)}`);
    const shape = sizes.split(",").map(Number);
    const targets = chosen ? [chosen] : infos.filter((info) => info.shape?.includes(-1) ?? true);
    if (targets.length === 0) throw badUsage(`--shape is for inputs with a free size. ${takesText(infos)}`);
    for (const info of targets) {
      if (!matches(info.shape, shape)) throw badUsage(`--shape is ${sizes}, but ${inputText(info)}`);
      shapes.set(info, shape);
    }
  }
  return shapes;
}
