// What the builders of "tensorlane/graph" and "tensorlane/webnn" share.
import { anyNumber, dictionary, requireKnown, string } from "../idl/convert.js";
import { makeOperand, type MLOperand } from "../idl/operand.js";
import type {
  BufferData,
  GraphBuilder,
  MLNumber,
  MLOperandDataType,
  MLOperandDescriptor,
  Operators,
} from "../idl/types.js";
import { at } from "../util/values.js";
import { type Call, operand, Result } from "./call.js";
import { copyConstant, descriptor, spell } from "./data.js";
import { type InnerCall, type InnerWeight, RECORD } from "./inner.js";
import type { Recipe } from "./recipe.js";
import { GIVES_LIST, type Members, type Signature, SIGNATURES } from "./signatures.js";

/** How the two builders differ. */
export interface BuilderPolicy {
  /** Throws if the builder can take no more calls. */
  requireOpen(method: string): void;
  refuse(message: string, cause: Error): Error;
  /** Whether an unknown option is an error. WebIDL ignores one. */
  refusesUnknownOptions: boolean;
  /** Whether `gelu` uses the approximate erf that the standard's conformance cases were computed with. */
  hasBaselineGelu?: boolean;
  /** Reads the argument of `constant`, if this builder lets it have just one. */
  constantTensor?(tensor: unknown): [MLOperandDescriptor, () => Uint8Array];
}

/** Fills in a call from its arguments, and throws a TypeError for one that is wrong. */
type Reader = (call: Call) => void;

function readMembers(
  call: Call,
  members: Members,
  valueOf: (name: string, index: number) => unknown,
  required: boolean,
): void {
  for (const [index, [name, convert]] of Object.entries(members).entries()) {
    const value = valueOf(name, index);
    if (value === undefined && !required) continue;
    const converted = convert(value, name);
    const items: unknown[] = [converted].flat();
    if (items[0] instanceof Result) for (const item of items) call.operands.push([name, item as Result]);
    else call.arguments[name] = converted;
  }
}

/** Describes a call for a message, as in `conv2d [stem] (input float32[1,3,8,8], filter float32[4,2,3,3])`. */
function describe({ method, label, operands }: Call): string {
  const shown = operands
    .filter(([name]) => !name.startsWith(":"))
    .slice(0, 12)
    .map(([name, result]) => `${name} ${spell(result.descriptor)}`);
  return [method, label && `[${label}]`, shown.length > 0 && `(${shown.join(", ")})`].filter(Boolean).join(" ");
}

class Recorder {
  readonly #recipe: Recipe;
  readonly #policy: BuilderPolicy;

  constructor(recipe: Recipe, policy: BuilderPolicy) {
    this.#recipe = recipe;
    this.#policy = policy;
  }

  static {
    for (const [method, signature] of Object.entries(SIGNATURES)) {
      const value = function (this: Recorder, ...args: unknown[]) {
        const operands = this.#operate(method, signature, args);
        return GIVES_LIST.includes(method) ? operands : operands[0];
      };
      Object.defineProperties(value, { name: { value: method }, length: { value: Object.keys(signature[0]).length } });
      Object.defineProperty(this.prototype, method, { value, writable: true, configurable: true });
    }
  }

  input(name: string, described: MLOperandDescriptor): MLOperand {
    const read: Reader = (call) => {
      call.name = string(name, "the name");
      call.arguments = { ...descriptor(described, "the descriptor") };
    };
    return at(this.#record("input", read), 0);
  }

  constant(...args: [MLOperandDescriptor, BufferData] | [MLOperandDataType, MLNumber]): MLOperand {
    const [first, second] = args;
    const read: Reader = (call) => {
      const tensor = (args as unknown[]).length < 2 && this.#policy.constantTensor?.(first);
      if (tensor) {
        [call.arguments, call.data] = [{ ...tensor[0] }, tensor[1]];
      } else if (typeof first === "string") {
        call.arguments = { dataType: first, shape: [], value: anyNumber(second, "the value") };
      } else {
        const described = descriptor(first, "the descriptor");
        call.arguments = { ...described };
        this.#recipe.check(call);
        const bytes = copyConstant(second, described);
        call.data = () => bytes;
      }
    };
    return at(this.#record("constant", read), 0);
  }

  [RECORD](method: string, describeCall: () => InnerCall): MLOperand {
    const read: Reader = (call) => {
      const { operands = [], ...rest } = describeCall();
      Object.assign(call, rest);
      for (const [name, value] of operands) call.operands.push([name, this.#result(name, value)]);
    };
    return at(this.#record(method, read), 0);
  }

  #result(name: string, value: unknown): Result {
    if (typeof value !== "function") return operand(value, name);
    const { bytes, ...described } = (value as () => InnerWeight)();
    const call = { method: "constant", label: "", operands: [], arguments: { ...described, isWeight: true } };
    return at(this.#recipe.add({ ...call, data: () => bytes }), 0);
  }

  #operate(method: string, [parameters, known = {}]: Signature, args: readonly unknown[]): MLOperand[] {
    return this.#record(method, (call) => {
      const names = Object.keys(parameters);
      if (args.length < names.length) throw new TypeError(`it needs ${names.join(", ")}`);
      const options = dictionary(args[names.length], "the options");
      const { label = "" } = options;
      call.label = string(label, "label");
      readMembers(call, parameters, (_, index) => args[index], true);
      readMembers(call, known, (name) => options[name], false);
      if (method === "gelu" && this.#policy.hasBaselineGelu) call.arguments.isBaseline = true;
      if (this.#policy.refusesUnknownOptions) requireKnown(options, [...Object.keys(known), "label"]);
    });
  }

  #record(method: string, read: Reader): MLOperand[] {
    this.#policy.requireOpen(method);
    const call: Call = { method, label: "", operands: [], arguments: {} };
    try {
      read(call);
      return this.#recipe.add(call).map(makeOperand);
    } catch (cause) {
      throw this.#policy.refuse(`${describe(call)}: ${(cause as Error).message}`, cause as Error);
    }
  }
}

export const Builder = Recorder as new (recipe: Recipe, policy: BuilderPolicy) => Recorder & Operators & GraphBuilder;
