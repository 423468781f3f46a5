import { TensorlaneError } from "#tensorlane";
import { noSignature, printable, quoted } from "../../errors.js";
import { matches } from "../../tensor/dtypes.js";
import type { ModelSource } from "../../types.js";
import { abortable } from "../../util/abort.js";
import { cache, callback, externalData, name, type Rules, shapes, signal } from "../../util/rules.js";
import { badInput, badOption, checkOptions, unsupported } from "../shared/errors.js";
import { internals } from "../shared/internals.js";
import { Exporter, type Input } from "./exporter.js";
import type { TosaObstacle, TosaOptions } from "./types.js";

const RULES: Rules<TosaOptions> = {
  shapes: shapes(0),
  externalData,
  signature: name,
  cache,
  fetch: callback,
  onProgress: callback,
  signal,
};

const shapeText = (shape: readonly number[]) => `[${shape.join(", ")}]`;

function settleShapes(caller: string, inputs: readonly Input[], shapes: TosaOptions["shapes"]): (readonly number[])[] {
  const given = new Map(Object.entries(shapes ?? {}));
  const names = inputs.map(({ name }) => name);
  const unknown = [...given.keys()].filter((key) => !names.includes(key));
  if (unknown.length > 0) {
    throw badOption(`${caller}: there is no input ${quoted(...unknown)}. The model has ${quoted(...names) || "none"}`);
  }
  return inputs.map(({ name, stored, pattern }) => {
    const shape = given.get(name) ?? stored;
    if (!pattern || matches(pattern, shape)) return shape;
    const any = pattern.includes(-1) ? ", where -1 is any size" : "";
    throw badOption(
      `${caller}: the input ${quoted(name)} cannot be ${shapeText(shape)}: it is ${shapeText(pattern)}${any}`,
    );
  });
}

/** Sorts obstacles into the model's order, with those of inputs first and those of outputs last. */
function inOrder(obstacles: readonly TosaObstacle[]): TosaObstacle[] {
  const rank = ({ operator }: TosaObstacle) =>
    Number(/^#(\d+)/.exec(operator)?.[1] ?? (operator.startsWith("input") ? -1 : 2 ** 31));
  return obstacles
    .map(({ operator, reason }) => ({ operator: printable(operator), reason: printable(reason) }))
    .sort((a, b) => rank(a) - rank(b));
}

async function translate(caller: string, source: ModelSource, options: TosaOptions) {
  const [model, exporter] = await Promise.all([
    internals().readSource(source, options),
    Exporter.start(options.signal),
  ]);
  internals().requireAttached(model.bytes);
  options.signal?.throwIfAborted();
  const external = await internals().fetchExternal(source, model, exporter.take(model), options);
  for (const file of external) internals().requireAttached(file);
  const signatures = exporter.open(external);
  const signature = signatures.find(({ name }) => options.signature === undefined || name === options.signature);
  if (!signature) {
    const names = signatures.flatMap(({ name }) => name ?? []);
    throw badOption(`${caller}: there is ${noSignature(options.signature, names)}`);
  }
  const { inputs } = signature;
  const shapes = settleShapes(caller, inputs, options.shapes);
  try {
    const { obstacles, file } = exporter.export(signatures.indexOf(signature), shapes);
    return { obstacles: inOrder(obstacles), file };
  } catch (cause) {
    // A file stores 1 for a dynamic size, and the model need not work at that size, nor at one that the caller gives.
    const isDynamic = inputs.some(({ pattern }) => pattern?.includes(-1));
    if (!isDynamic || !(cause instanceof TensorlaneError) || cause.code !== "invalid-model") throw cause;
    const sizes = inputs.map(({ name }, i) => `${quoted(name)} as ${shapeText(shapes[i] ?? [])}`).join(", ");
    throw badInput(`The model cannot take ${sizes}: ${cause.message}. Give other shapes`);
  }
}

function start(caller: string, source: ModelSource, options: TosaOptions) {
  checkOptions(caller, options, RULES);
  options.signal?.throwIfAborted();
  const fixed: TosaOptions = {
    ...options,
    shapes: structuredClone(options.shapes),
    externalData: { ...options.externalData },
  };
  return abortable(
    internals().withCache(source, fixed, (cached) => translate(caller, source, cached)),
    options.signal,
  );
}

/**
 * Lists what would make `exportTosa` fail with "unsupported-operator". An empty list means that it succeeds.
 * @throws {TensorlaneError} if the file cannot be read or is not a valid model, or if an option does not suit it.
 */
export async function checkTosa(source: ModelSource, options: TosaOptions = {}): Promise<TosaObstacle[]> {
  return (await start("checkTosa", source, options)).obstacles;
}

/**
 * Converts one signature of a model, at fixed shapes, to the bytes of a TOSA 1.0 file.
 * @throws {TensorlaneError} as `checkTosa` does, and with "unsupported-operator" and a list of all obstacles.
 */
export async function exportTosa(source: ModelSource, options: TosaOptions = {}): Promise<Uint8Array> {
  const { obstacles, file } = await start("exportTosa", source, options);
  if (obstacles.length === 0) return file.slice();
  const lines = obstacles.map(({ operator, reason }) => `\n  ${operator}: ${reason}`);
  throw unsupported(`This model cannot be exported to TOSA:${lines.join("")}`);
}
