/** Reads the cases that tests/peers/generate.py writes, and judges a runtime on them. Runs in Node and in pages. */

/** A share of the largest finite magnitude in the expected tensor. */
const FLOAT_TOLERANCE = 1e-5;
/** Integer kernels round in several equally valid ways. The reference backend must round in TFLite's. */
const QUANTIZED_TOLERANCE = 1;
/** The bits of infinity in each 16-bit float type, which is judged to one unit in the last place. */
const HALF_INFINITIES = { float16: 0x7c00, bfloat16: 0x7f80 };

export const arrayTypes = {
  bfloat16: Uint16Array,
  bool: Uint8Array,
  complex64: Float32Array,
  complex128: Float64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  int4: Int8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint4: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

/**
 * A case has a `name`, an `operator`, the `source` of its expected values, and what `judge` needs.
 * It is plain JSON, so it can be handed to a page as it is.
 * @param {Uint8Array | ArrayBuffer} bytes A case file.
 */
export function readCases(bytes) {
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * Runs a case's steps in order on one model. A step is a run, or `{ reset: true }`. A case with an `error` may fail
 * with that code as early as the load.
 * @param {(model: Uint8Array) => Promise<import("tensorlane").Model>} load
 * @returns {Promise<string[]>} What is wrong: nothing, if the runtime passes. Rejects if the model does not load.
 */
export async function judge(testCase, load) {
  let model;
  try {
    model = await load(decodeBytes(testCase.model));
  } catch (thrown) {
    if (testCase.error !== undefined && thrown?.code === testCase.error) return [];
    throw thrown;
  }
  try {
    const problems = [];
    for (const [index, step] of testCase.steps.entries()) {
      if (step.reset) {
        await model.reset();
        continue;
      }
      const found = await judgeStep(model, step, testCase);
      problems.push(...found.map((problem) => `step ${index}: ${problem}`));
    }
    return problems;
  } finally {
    await model.dispose();
  }
}

async function judgeStep(model, step, testCase) {
  const { inputs, error, signature } = step;
  const isExact = testCase.exact && model.placement?.backend === "reference";
  const outputs = (isExact && step.exact) || step.outputs;
  const tolerance = { ...testCase.tolerance, ...(isExact && { steps: 0 }) };
  const tensors = Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]));
  let actual;
  try {
    actual = await model.run(tensors, signature === undefined ? {} : { signature });
  } catch (thrown) {
    return error !== undefined && thrown?.code === error ? [] : [`failed with [${thrown?.code}] ${thrown}`];
  }
  if (error !== undefined) return [`succeeded, but must fail with [${error}]`];

  const [names, expectedNames] = [actual, outputs].map((each) => Object.keys(each).sort().join(", "));
  if (names !== expectedNames) return [`the outputs are ${names}, not ${expectedNames}`];
  return Object.entries(outputs).flatMap(([name, expected]) => {
    const difference = compare(
      actual[name],
      decodeTensor(expected),
      testCase.quantizedOutputs.includes(name),
      tolerance,
    );
    return difference ? [`${name} ${difference}`] : [];
  });
}

function compare(actual, expected, quantized, { share = FLOAT_TOLERANCE, steps = QUANTIZED_TOLERANCE, halfShare }) {
  const [type, expectedType] = [actual, expected].map(describeType);
  if (type !== expectedType) return `is ${type}, not ${expectedType}`;

  const isHalf = expected.dtype in HALF_INFINITIES;
  if (isHalf && halfShare) return compare(widened(actual), widened(expected), false, { share: halfShare });
  const tolerance = quantized ? steps : isHalf ? 1 : floatTolerance(expected, share);
  const [found, wanted] = [actual, expected].map((tensor) => (isHalf ? halfRanks(tensor) : tensor.data));
  const agree = (a, b) => a === b || Object.is(a, b) || (tolerance > 0 && Math.abs(a - b) <= tolerance);
  const wrong = [...expected.data.keys()].filter((index) => !agree(found[index], wanted[index]));
  if (wrong.length === 0) return undefined;
  const examples = wrong.slice(0, 3).map((index) => `[${index}] is ${actual.data[index]}, not ${expected.data[index]}`);
  return `has ${wrong.length} of ${expected.data.length} values off by more than ${tolerance}: ${examples.join("; ")}`;
}

export function describeType({ dtype, shape, data }) {
  return `${dtype}[${shape}] in ${data.constructor.name}(${data.length})`;
}

/** Numbers that differ by one where the 16-bit floats are neighbours. Infinities and NaNs have no neighbours. */
function halfRanks({ dtype, data }) {
  const infinity = HALF_INFINITIES[dtype];
  return Array.from(data, (bits) => {
    const magnitude = bits & 0x7fff;
    if (magnitude > infinity) return NaN;
    return (bits & 0x8000 ? -1 : 1) * (magnitude === infinity ? Infinity : magnitude);
  });
}

/** Gives a tensor of 16-bit floats as float32, and any other as it is. */
export function widened(tensor) {
  const infinity = HALF_INFINITIES[tensor.dtype];
  if (!infinity) return tensor;
  const unit = infinity & -infinity;
  const bias = (infinity / unit - 1) / 2;
  const data = Float32Array.from(tensor.data, (bits) => {
    const [exponent, fraction] = [(bits & infinity) / unit, (bits % unit) / unit];
    const finite = exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias);
    return (bits & 0x8000 ? -1 : 1) * ((bits & infinity) !== infinity ? finite : fraction ? NaN : Infinity);
  });
  return { dtype: "float32", shape: tensor.shape, data };
}

function floatTolerance({ data }, share) {
  if (!(data instanceof Float32Array || data instanceof Float64Array)) return 0;
  return share * data.filter(Number.isFinite).reduce((most, value) => Math.max(most, Math.abs(value)), 0);
}

export function decodeTensor({ dtype, shape, data }) {
  return { dtype, shape, data: dtype === "string" ? data : new arrayTypes[dtype](decodeBytes(data).buffer) };
}

export function decodeBytes(base64) {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
