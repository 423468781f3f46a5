// The builder's public types, under the names of the WebNN specification, which is their manual.
import type { MLOperand, MLOperandDataType } from "./operand.js";

export type { MLOperandDataType };

export type MLNumber = number | bigint;
export type MLInputOperandLayout = "nchw" | "nhwc";
export type BufferData = ArrayBufferLike | ArrayBufferView;
type Sizes = readonly number[];

export interface MLOperandDescriptor {
  readonly dataType: MLOperandDataType;
  readonly shape: Sizes;
}

export interface MLTensorLimits {
  dataTypes: MLOperandDataType[];
  rankRange: { min: number; max: number };
}

export type MLOpSupportLimits = Record<keyof Operators, Record<string, MLTensorLimits>> &
  Record<"input" | "constant" | "output", MLTensorLimits> & {
    preferredInputLayout: MLInputOperandLayout;
    maxTensorByteLength: number;
  };

/** Every option may be left out. A label appears in the call's errors. */
type Options<Members = unknown> = { [Name in keyof Members]?: Members[Name] | undefined } & {
  label?: string | undefined;
};

interface Window {
  padding: Sizes;
  strides: Sizes;
  dilations: Sizes;
}

interface Convolution extends Window {
  groups: number;
  inputLayout: MLInputOperandLayout;
  bias: MLOperand;
}

interface Pool extends Window {
  windowDimensions: Sizes;
  layout: MLInputOperandLayout;
  outputShapeRounding: "floor" | "ceil";
  outputSizes: Sizes;
}

interface Normalization {
  scale: MLOperand;
  bias: MLOperand;
  epsilon: number;
}

interface Cell {
  bias: MLOperand;
  recurrentBias: MLOperand;
  activations: readonly ("relu" | "sigmoid" | "tanh")[];
}

interface GruCell extends Cell {
  resetAfter: boolean;
  layout: "zrn" | "rzn";
}

interface LstmCell extends Cell {
  peepholeWeight: MLOperand;
  layout: "iofg" | "ifgo";
}

interface Sequence {
  initialHiddenState: MLOperand;
  returnSequence: boolean;
  direction: "forward" | "backward" | "both";
}

type Unary<Members = unknown> = (input: MLOperand, options?: Options<Members>) => MLOperand;
type Binary<Members = unknown> = (a: MLOperand, b: MLOperand, options?: Options<Members>) => MLOperand;

type Activations = "gelu" | "hardSwish" | "relu" | "sigmoid" | "softplus" | "softsign" | "tanh";
type Functions =
  "abs" | "cos" | "erf" | "exp" | "identity" | "log" | "neg" | "reciprocal" | "sign" | "sin" | "sqrt" | "tan";
type Comparisons = "equal" | "greater" | "greaterOrEqual" | "lesser" | "lesserOrEqual" | "notEqual";
type Arithmetic = "add" | "div" | "matmul" | "max" | "min" | "mul" | "pow" | "prelu" | "sub";
type Reductions = "L1" | "L2" | "LogSum" | "LogSumExp" | "Max" | "Mean" | "Min" | "Product" | "Sum" | "SumSquare";

type Families = Record<Activations | Functions | "ceil" | "floor" | "roundEven", Unary> &
  Record<"isInfinite" | "isNaN" | "logicalNot", Unary> &
  Record<Arithmetic | Comparisons | `logical${"And" | "Or" | "Xor"}`, Binary> &
  Record<"elu" | "leakyRelu", Unary<{ alpha: number }>> &
  Record<"hardSigmoid" | "linear", Unary<{ alpha: number; beta: number }>> &
  Record<`reduce${Reductions}`, Unary<{ axes: Sizes; keepDimensions: boolean }>> &
  Record<`${"average" | "l2" | "max"}Pool2d`, Unary<Pool>> &
  Record<"expand" | "reshape", (input: MLOperand, newShape: Sizes, options?: Options) => MLOperand> &
  Record<
    "gather" | "gatherElements",
    (input: MLOperand, indices: MLOperand, options?: Options<{ axis: number }>) => MLOperand
  > &
  Record<
    "argMax" | "argMin",
    (
      input: MLOperand,
      axis: number,
      options?: Options<{ keepDimensions: boolean; outputDataType: "int32" | "int64" }>,
    ) => MLOperand
  > &
  Record<
    "dequantizeLinear" | "quantizeLinear",
    (input: MLOperand, scale: MLOperand, zeroPoint: MLOperand, options?: Options) => MLOperand
  >;

export interface Operators extends Families {
  batchNormalization(
    input: MLOperand,
    mean: MLOperand,
    variance: MLOperand,
    options?: Options<Normalization & { axis: number }>,
  ): MLOperand;
  cast(input: MLOperand, dataType: MLOperandDataType, options?: Options): MLOperand;
  clamp: Unary<{ minValue: MLNumber; maxValue: MLNumber }>;
  concat(inputs: readonly MLOperand[], axis: number, options?: Options): MLOperand;
  conv2d(
    input: MLOperand,
    filter: MLOperand,
    options?: Options<Convolution & { filterLayout: "oihw" | "hwio" | "ohwi" | "ihwo" }>,
  ): MLOperand;
  convTranspose2d(
    input: MLOperand,
    filter: MLOperand,
    options?: Options<
      Convolution & { filterLayout: "iohw" | "hwoi" | "ohwi"; outputPadding: Sizes; outputSizes: Sizes }
    >,
  ): MLOperand;
  cumulativeSum(
    input: MLOperand,
    axis: number,
    options?: Options<{ exclusive: boolean; reversed: boolean }>,
  ): MLOperand;
  gatherND(input: MLOperand, indices: MLOperand, options?: Options): MLOperand;
  gemm: Binary<{ c: MLOperand; alpha: number; beta: number; aTranspose: boolean; bTranspose: boolean }>;
  gru(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    steps: number,
    hiddenSize: number,
    options?: Options<GruCell & Sequence>,
  ): [MLOperand, ...MLOperand[]];
  gruCell(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    hiddenState: MLOperand,
    hiddenSize: number,
    options?: Options<GruCell>,
  ): MLOperand;
  instanceNormalization: Unary<Normalization & { layout: MLInputOperandLayout }>;
  layerNormalization: Unary<Normalization & { axes: Sizes }>;
  lstm(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    steps: number,
    hiddenSize: number,
    options?: Options<LstmCell & Sequence & { initialCellState: MLOperand }>,
  ): [MLOperand, MLOperand, ...MLOperand[]];
  lstmCell(
    input: MLOperand,
    weight: MLOperand,
    recurrentWeight: MLOperand,
    hiddenState: MLOperand,
    cellState: MLOperand,
    hiddenSize: number,
    options?: Options<LstmCell>,
  ): [MLOperand, MLOperand];
  pad(
    input: MLOperand,
    beginningPadding: Sizes,
    endingPadding: Sizes,
    options?: Options<{ mode: "constant" | "edge" | "reflection"; value: MLNumber }>,
  ): MLOperand;
  resample2d: Unary<{ mode: "nearest-neighbor" | "linear"; scales: Sizes; sizes: Sizes; axes: Sizes }>;
  reverse: Unary<{ axes: Sizes }>;
  scatterElements(
    input: MLOperand,
    indices: MLOperand,
    updates: MLOperand,
    options?: Options<{ axis: number }>,
  ): MLOperand;
  scatterND(input: MLOperand, indices: MLOperand, updates: MLOperand, options?: Options): MLOperand;
  slice(input: MLOperand, starts: Sizes, sizes: Sizes, options?: Options<{ strides: Sizes }>): MLOperand;
  softmax(input: MLOperand, axis: number, options?: Options): MLOperand;
  split(input: MLOperand, splits: number | Sizes, options?: Options<{ axis: number }>): MLOperand[];
  tile(input: MLOperand, repetitions: Sizes, options?: Options): MLOperand;
  transpose: Unary<{ permutation: Sizes }>;
  triangular: Unary<{ upper: boolean; diagonal: number }>;
  where(condition: MLOperand, trueValue: MLOperand, falseValue: MLOperand, options?: Options): MLOperand;
}

/** WebNN's `MLGraphBuilder`, without a context and without `build`. */
export interface GraphBuilder extends Operators {
  input(name: string, descriptor: MLOperandDescriptor): MLOperand;
  /** The data is copied. */
  constant(descriptor: MLOperandDescriptor, data: BufferData): MLOperand;
  constant(dataType: MLOperandDataType, value: MLNumber): MLOperand;
}

/** Gives the model's outputs by name. An operand by itself is named "output". */
export type Build = (builder: GraphBuilder) => BuildResult | Promise<BuildResult>;
type BuildResult = Readonly<Record<string, MLOperand>> | MLOperand;
