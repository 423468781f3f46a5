// Measures how far a runtime's outputs are from those that record.py wrote. Runs in Node and in pages.
import { decodeTensor, describeType, widened } from "../../support/cases.js";

/** The share of an output's largest value by which it may be off. */
const TOLERANCE = 5e-4;

export const decodeTensors = (tensors) =>
  Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, decodeTensor(tensor)]));

/** The largest difference, as a share of the largest expected value. A NaN is infinitely far. */
function distance(actual, expected) {
  const [found, wanted] = [actual, expected].map((tensor) => widened(tensor).data);
  let [worst, largest] = [0, 0];
  for (let index = 0; index < wanted.length; index++) {
    worst = Math.max(worst, Math.abs(Number(found[index]) - Number(wanted[index])));
    largest = Math.max(largest, Math.abs(Number(wanted[index])));
  }
  return worst === 0 ? 0 : worst / largest || Infinity;
}

const isUsable = (actual, { dtype, shape }) =>
  actual.dtype === dtype &&
  actual.shape.length === shape.length &&
  actual.data.every(Number.isFinite) &&
  actual.data.some(Boolean);

/**
 * Gives the `distance` of the `output` that is furthest from a step's. Throws if a name, a type or a shape is wrong.
 * Where onnxruntime's own sizes drift, there is nothing to compare with, and the distance is null.
 */
export function furthest(actual, { outputs, drifts }) {
  const expected = decodeTensors(outputs);
  const sizesDrift = Object.values(drifts).includes(null);
  const [names, expectedNames] = [actual, expected].map((each) => Object.keys(each).sort().join(", "));
  if (names !== expectedNames) throw new Error(`The outputs are ${names}, not ${expectedNames}.`);
  const distances = Object.entries(expected).map(([output, tensor]) => {
    const [type, expectedType] = [actual[output], tensor].map(describeType);
    if (type === expectedType && !sizesDrift) return { output, distance: distance(actual[output], tensor) };
    if (sizesDrift && isUsable(actual[output], tensor)) return { output, distance: null };
    throw new Error(`${output} is ${type}, not ${expectedType}${sizesDrift ? ", or is all zeros or not finite" : ""}.`);
  });
  return distances.reduce((most, each) => (each.distance > most.distance ? each : most));
}

/**
 * Runs the steps, and disposes of the model.
 * @returns for each step, what `furthest` gives, onnxruntime's own `drifts`, and the `backend` that ran it
 */
export async function measure(model, steps) {
  try {
    const results = [];
    for (const step of steps) {
      const actual = await model.run(decodeTensors(step.inputs));
      results.push({ ...furthest(actual, step), drifts: step.drifts, backend: model.placement.backend });
    }
    return results;
  } finally {
    await model.dispose();
  }
}

/**
 * How far a model's answers may be off. One with `drifts` is as right as can be told if it is no further from
 * onnxruntime's answer than twice the furthest that onnxruntime's own other answers are.
 */
export function limitOf(steps) {
  return Math.max(TOLERANCE, ...steps.flatMap(({ drifts }) => Object.values(drifts).map((drift) => 2 * drift)));
}
