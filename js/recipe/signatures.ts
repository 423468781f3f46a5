// The names and kinds of each method's arguments. The core decides what they mean, and which values are valid.
import {
  anyNumber,
  type Converter,
  double,
  flag,
  float,
  isSequence,
  offset,
  sequence,
  size,
  sizes,
  string,
  wrappingSize,
} from "../idl/convert.js";
import type { Operators } from "../idl/types.js";
import { operand } from "./call.js";

export type Members = Readonly<Record<string, Converter>>;
export type Signature = readonly [parameters: Members, options?: Members];

function each<Name extends string>(signature: Signature, ...names: Name[]): Record<Name, Signature> {
  return Object.fromEntries(names.map((name) => [name, signature])) as Record<Name, Signature>;
}

const input = { input: operand };
const pair = { a: operand, b: operand };
const indexed = { ...input, indices: operand };
const slope = { alpha: double };
const line = { alpha: double, beta: double };
const window = { padding: sizes, strides: sizes, dilations: sizes };
const convolution = { ...window, groups: size, inputLayout: string, filterLayout: string, bias: operand };
const normalization = { scale: operand, bias: operand, epsilon: double };
const weighted = { ...input, weight: operand, recurrentWeight: operand };
const steps = { ...weighted, steps: size, hiddenSize: size };
const cell = { bias: operand, recurrentBias: operand, layout: string, activations: sequence(string) };
const layer = { ...cell, initialHiddenState: operand, returnSequence: flag, direction: string };

export const SIGNATURES: Record<keyof Operators, Signature> = {
  ...each([input], "abs", "ceil", "cos", "erf", "exp", "floor", "gelu", "hardSwish", "identity", "log", "neg"),
  ...each([input], "reciprocal", "relu", "roundEven", "sigmoid", "sign", "sin", "softplus", "softsign", "sqrt"),
  ...each([input], "tan", "tanh"),
  ...each([pair], "add", "div", "matmul", "max", "min", "mul", "pow", "sub", "logicalAnd", "logicalOr", "logicalXor"),
  ...each([pair], "equal", "greater", "greaterOrEqual", "lesser", "lesserOrEqual", "notEqual"),
  ...each([{ a: operand }], "isInfinite", "isNaN", "logicalNot"),
  ...each([input, slope], "elu", "leakyRelu"),
  ...each([input, line], "hardSigmoid", "linear"),
  ...each(
    [
      { ...input, axis: size },
      { keepDimensions: flag, outputDataType: string },
    ],
    "argMax",
    "argMin",
  ),
  ...each(
    [input, { axes: sizes, keepDimensions: flag }],
    "reduceL1",
    "reduceL2",
    "reduceLogSum",
    "reduceLogSumExp",
    "reduceMax",
    "reduceMean",
    "reduceMin",
    "reduceProduct",
    "reduceSum",
    "reduceSumSquare",
  ),
  ...each(
    [input, { ...window, windowDimensions: sizes, layout: string, outputShapeRounding: string, outputSizes: sizes }],
    "averagePool2d",
    "l2Pool2d",
    "maxPool2d",
  ),
  ...each([{ ...input, scale: operand, zeroPoint: operand }], "dequantizeLinear", "quantizeLinear"),
  ...each([{ ...input, newShape: sizes }], "expand", "reshape"),
  ...each([indexed, { axis: size }], "gather", "gatherElements"),
  batchNormalization: [
    { ...input, mean: operand, variance: operand },
    { ...normalization, axis: size },
  ],
  cast: [{ ...input, dataType: string }],
  clamp: [input, { minValue: anyNumber, maxValue: anyNumber }],
  concat: [{ inputs: sequence(operand), axis: size }],
  conv2d: [{ ...input, filter: operand }, convolution],
  convTranspose2d: [
    { ...input, filter: operand },
    { ...convolution, outputPadding: sizes, outputSizes: sizes },
  ],
  cumulativeSum: [
    { ...input, axis: size },
    { exclusive: flag, reversed: flag },
  ],
  gatherND: [indexed],
  gemm: [pair, { ...line, c: operand, aTranspose: flag, bTranspose: flag }],
  gru: [steps, { ...layer, resetAfter: flag }],
  gruCell: [
    { ...weighted, hiddenState: operand, hiddenSize: size },
    { ...cell, resetAfter: flag },
  ],
  instanceNormalization: [input, { ...normalization, layout: string }],
  layerNormalization: [input, { ...normalization, axes: sizes }],
  lstm: [steps, { ...layer, peepholeWeight: operand, initialCellState: operand }],
  lstmCell: [
    { ...weighted, hiddenState: operand, cellState: operand, hiddenSize: size },
    { ...cell, peepholeWeight: operand },
  ],
  pad: [
    { ...input, beginningPadding: sizes, endingPadding: sizes },
    { mode: string, value: anyNumber },
  ],
  prelu: [{ ...input, slope: operand }],
  resample2d: [input, { mode: string, scales: sequence(float), sizes, axes: sizes }],
  reverse: [input, { axes: sizes }],
  scatterElements: [{ ...indexed, updates: operand }, { axis: size }],
  scatterND: [{ ...indexed, updates: operand }],
  slice: [{ ...input, starts: sizes, sizes }, { strides: sizes }],
  softmax: [{ ...input, axis: size }],
  split: [{ ...input, splits: (value, name) => (isSequence(value) ? sizes : size)(value, name) }, { axis: size }],
  tile: [{ ...input, repetitions: sequence(wrappingSize) }],
  transpose: [input, { permutation: sizes }],
  triangular: [input, { upper: flag, diagonal: offset }],
  where: [{ condition: operand, trueValue: operand, falseValue: operand }],
};

/** These methods give an array of operands, even if there is only one. */
export const GIVES_LIST: readonly string[] = ["gru", "lstm", "lstmCell", "split"];
