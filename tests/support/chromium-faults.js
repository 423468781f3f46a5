// Where Chromium's WebNN is no guide to the specification.

/** Whether an output pixel lies halfway between two of the input's. */
function hasTie(from, to) {
  return Array.from({ length: to }, (_, index) => ((2 * index + 1) * from) % (2 * to)).includes(0);
}

/** By method, whether Chromium's values are off for a call that it has computed. */
const WRONG_VALUES = {
  // It counts the padding as zeros.
  averagePool2d: ([, options]) => options?.padding || options?.outputShapeRounding === "ceil" || options?.outputSizes,
  // It gives zeros for a constant that is only widened.
  cast: ([input, type]) => input.isConstant && input.dataType === "float16" && type === "float32",
  // For a window that is all padding, the conformance cases have 0.
  maxPool2d: (_, { values }) => values[0].some((value) => value < -1e30),
  // The specification takes the first of two nearest pixels.
  resample2d: ([input, options], { descriptors }) =>
    options?.mode !== "linear" && input.shape.some((size, axis) => hasTie(size, descriptors[0].shape[axis])),
  // The specification leaves open what updates of one place give.
  scatterElements: ([, indices, , options]) => indices.shape[Math.trunc(options?.axis ?? 0)] > 1,
  scatterND: ([, indices]) => indices.shape.slice(0, -1).some((size) => size > 1),
};

/** @returns "validation" if it refuses a call that may be valid, "values" if only its results are off, or nothing. */
export function chromiumDeparts({ method, args }, outcome) {
  // The first two are what its opSupportLimits() rules out.
  if (/Unsupported data type|Unsupported rank|must not be greater than the size to slice/.test(outcome.message))
    return "validation";
  // It leaves it to `build` to refuse groups, even those that do not divide the channels.
  if (
    method === "convTranspose2d" &&
    outcome.descriptors &&
    args[0].shape[args[2]?.inputLayout === "nhwc" ? 3 : 1] % Math.trunc(args[2]?.groups ?? 1)
  )
    return "validation";
  return outcome.values && WRONG_VALUES[method]?.(args, outcome) ? "values" : undefined;
}

/** The operators' cases on which Chromium's kernels differ at the edges of float32. */
const WRONG_CASES = [
  // The larger of a NaN and a number is the number.
  /^arithmetic: Max\(given \[nan/,
  // Its error is about 1e-7, however small the result is.
  /^arithmetic: Erf\(x\[9\]\), float32/,
  // An infinity passes a bound that is the largest float.
  /^activation: Clip\(given \[-inf/,
  // An infinite result is the largest float.
  /^reduction: ReduceLogSumExp\(given \[\[-inf/,
];

export const chromiumDepartsOn = ({ name }) => WRONG_CASES.some((pattern) => pattern.test(name));
