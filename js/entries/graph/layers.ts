// The names and kinds of each layer's arguments. The layers themselves are in src/layers.
import { quoted } from "../../errors.js";
import { type Converter, dictionary, double, requireKnown, sequence, string, wrongValue } from "../../idl/convert.js";
import type { MLOperand } from "../../idl/operand.js";
import { type InnerBuilder, type InnerCall, type InnerWeight, RECORD, UploadedTensor } from "../../recipe/inner.js";
import type { Members } from "../../recipe/signatures.js";
import { ARRAYS, elementCount, itemsPerElement, type NumericType } from "../../tensor/dtypes.js";
import type { Tensor } from "../../types.js";
import { isWholeNumber } from "../../util/rules.js";
import { bytesOf, describeValue, kindOf } from "../../util/values.js";
import { badModel } from "../shared/errors.js";
import type { Layers, Masks } from "./layer-types.js";

function record(builder: unknown, method: string, describeCall: () => InnerCall): MLOperand {
  if (RECORD in Object(builder)) return (builder as InnerBuilder)[RECORD](method, describeCall);
  throw badModel(`${method} needs the builder first, not ${describeValue(builder)}`);
}

function readWeight(tensor: unknown, name: string): InnerWeight {
  if (tensor instanceof UploadedTensor) return tensor;
  const subject = `the weight ${quoted(name)}`;
  const { dtype = "float32", data, shape: given } = Object(tensor) as Partial<Tensor<NumericType>>;
  if (!Object.hasOwn(ARRAYS, dtype) || !given) throw wrongValue(subject, "{ dtype, data, shape }", tensor);
  const shape = sequence(size)(given, `the shape of ${subject}`);
  const length = elementCount(shape) * itemsPerElement(dtype);
  if (kindOf(data) !== ARRAYS[dtype].name) throw wrongValue(`the data of ${subject}`, ARRAYS[dtype].name, data);
  if (data?.length !== length) throw new TypeError(`${subject} needs ${length} numbers for [${shape.join()}]`);
  return { dataType: dtype, shape, bytes: bytesOf(data) };
}

function readOptions(given: unknown, members: Members): Record<string, unknown> {
  const options = dictionary(given, "the options");
  requireKnown(options, Object.keys(members));
  const entries = Object.entries(members).filter(([name]) => options[name] !== undefined && options[name] !== null);
  return Object.fromEntries(entries.map(([name, convert]) => [name, convert(options[name], name)]));
}

/** This refuses a fraction, which WebIDL would truncate. */
const size: Converter<number> = (value, name) => {
  if (!isWholeNumber(value, 0, 2 ** 32 - 1)) throw wrongValue(name, "a whole number from 0 up", value);
  return value as number;
};

const prefix: Converter<string> = (value, name) => string(value, name).replace(/([^.])$/, "$1.");

function layer(name: string, members: Members = {}) {
  return (builder: unknown, input: unknown, weights: unknown, given?: unknown): MLOperand =>
    record(builder, `layers.${name}`, () => {
      if (kindOf(weights) !== "Object") throw wrongValue("the weights", "an object of tensors by name", weights);
      const { mask, label = "", ...options } = readOptions(given, { ...members, prefix, label: string });
      const operands: InnerCall["operands"] = [["input", input]];
      if (mask !== undefined) operands.push(["mask", mask]);
      for (const [key, value] of Object.entries(weights as object)) {
        if (!key.startsWith((options.prefix as string | undefined) ?? "")) continue;
        operands.push([`:${key}`, kindOf(value) === "MLOperand" ? value : () => readWeight(value, key)]);
      }
      return { label: label as string, operands, arguments: options };
    });
}

const ROTARY = { pairing: string, base: double, offset: size };
const activation = string;
const epsilon = double;
const masked = { heads: size, mask: (value: unknown) => value };
const attention = { ...masked, rotary: (value: unknown) => readOptions(value, ROTARY) };
const encoder = { ...attention, activation, epsilon, norm: string };

export const layers: Layers = {
  linear: layer("linear"),
  mlp: layer("mlp", { activation, names: sequence(string) }),
  convBlock: layer("convBlock", { activation, epsilon, stride: size, padding: size, pool: size }),
  layerNorm: layer("layerNorm", { epsilon }),
  rmsNorm: layer("rmsNorm", { epsilon }),
  feedForward: layer("feedForward", { activation }),
  rotary: (builder, input, options) =>
    record(builder, "layers.rotary", () => ({ operands: [["input", input]], arguments: readOptions(options, ROTARY) })),
  selfAttention: layer("selfAttention", attention),
  encoderBlock: layer("encoderBlock", encoder),
  encoder: layer("encoder", encoder),
  bertEncoder: layer("bertEncoder", { ...masked, activation, epsilon }),
};

function maskOf(method: string, name: string) {
  return (builder: unknown, operand: unknown): MLOperand =>
    record(builder, `masks.${method}`, () => ({ operands: [[name, operand]], arguments: {} }));
}

export const masks: Masks = {
  causal: (builder, length) =>
    record(builder, "masks.causal", () => ({ arguments: { length: size(length, "length") } })),
  padding: maskOf("padding", "keep"),
  lengths: (builder, lengths, length) =>
    record(builder, "masks.lengths", () => ({
      operands: [["lengths", lengths]],
      arguments: { length: size(length, "length") },
    })),
  allow: maskOf("allow", "allowed"),
  additive: maskOf("additive", "bias"),
  combine: (builder, ...all) =>
    record(builder, "masks.combine", () => ({ operands: all.map((mask) => ["masks", mask]), arguments: {} })),
};
