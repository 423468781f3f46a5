// Makes the calls of builder-calls.js on an implementation of WebNN, and compares what becomes of them.

import { isOperand } from "./builder-calls.js";
import { arrayTypes } from "./cases.js";
import { seeded } from "./random.js";

const ARRAYS = { ...arrayTypes, float16: globalThis.Float16Array };

export const numbersOf = (dataType, buffer) => Array.from(new ARRAYS[dataType](buffer), Number);

function fill(r, { dataType, shape, range: [low, high] }) {
  const length = shape.reduce((count, size) => count * size, 1);
  return ARRAYS[dataType].from({ length }, () => {
    const value = r.real(dataType.startsWith("u") ? Math.max(low, 0) : low, high);
    return dataType.endsWith("64") ? BigInt(Math.trunc(value)) : value;
  });
}

/** Makes the call. Gives its results, and the data of the graph's inputs. */
export function addCall(builder, { method, args, seed }) {
  const r = seeded(seed);
  const inputs = {};
  const realize = (value) => {
    if (Array.isArray(value)) return value.map(realize);
    if (typeof value !== "object" || value === null) return value;
    if (!isOperand(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, realize(item)]));
    const descriptor = { dataType: value.dataType, shape: value.shape };
    if (value.isConstant) return builder.constant(descriptor, fill(r, value));
    const name = `x${Object.keys(inputs).length}`;
    inputs[name] = { descriptor, data: fill(r, value) };
    return builder.input(name, descriptor);
  };
  const results = [builder[method](...realize(args))].flat();
  return { results: { ...results }, inputs };
}

/** @returns `{ error }` if the call throws, and else `{ descriptors }`, with `values` unless the graph is refused. */
export async function tryCall(context, MLGraphBuilder, call) {
  const builder = new MLGraphBuilder(context);
  let added;
  try {
    added = addCall(builder, call);
  } catch ({ name, message }) {
    return { error: name, message };
  }
  const descriptors = Object.values(added.results).map(({ dataType, shape }) => ({ dataType, shape }));
  const graph = await builder.build(added.results).catch((error) => error);
  if (graph.message) return { descriptors, message: graph.message };
  const [inputs, outputs] = [{}, []];
  for (const [name, { descriptor, data }] of Object.entries(added.inputs)) {
    inputs[name] = await context.createTensor({ ...descriptor, writable: true });
    context.writeTensor(inputs[name], data);
  }
  for (const descriptor of descriptors) outputs.push(await context.createTensor({ ...descriptor, readable: true }));
  const values = [];
  try {
    context.dispatch(graph, inputs, { ...outputs });
    for (const tensor of outputs) values.push(numbersOf(tensor.dataType, await context.readTensor(tensor)));
  } catch ({ message }) {
    return { descriptors, message };
  } finally {
    for (const each of [graph, ...outputs, ...Object.values(inputs)]) each.destroy();
  }
  return { descriptors, values };
}

/** Describes the first value that differs by more than rounding explains. */
export function firstDifference({ descriptors, values: actual }, { values: expected }) {
  for (const [index, values] of expected.entries()) {
    const tolerance = { float32: 1e-4, float16: 1e-2 }[descriptors[index].dataType] ?? 0;
    const place = values.findIndex(
      (value, i) =>
        !Object.is(value, actual[index][i]) &&
        !(Math.abs(value - actual[index][i]) <= tolerance * Math.max(1, Math.abs(value))),
    );
    if (place >= 0) return `element ${place} of result ${index} is ${actual[index][place]}, not ${values[place]}`;
  }
  return undefined;
}
