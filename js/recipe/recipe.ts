// Records a builder's calls, and has the core check each.
import type { MLOperandDescriptor } from "../idl/types.js";
import { at } from "../util/values.js";
import type { Checker } from "../wasm/checker.js";
import { type Call, Result } from "./call.js";
import { writeCall, writeRecipe } from "./recipe-file.js";

export class Recipe {
  readonly #checker: Checker;
  #calls: Call[] | undefined = [];

  constructor(checker: Checker) {
    this.#checker = checker;
  }

  get isFinished(): boolean {
    return !this.#calls;
  }

  /** Gives the descriptors of a call's results. The core throws if the call is invalid. */
  check(call: Call): MLOperandDescriptor[] {
    for (const [name, result] of call.operands) this.#own(name, result);
    return this.#checker.check(writeCall(call));
  }

  add(call: Call): Result[] {
    const calls = this.#calls ?? [];
    if (call.name === "") throw new TypeError("the name is empty");
    if (call.name && calls.some(({ name }) => name === call.name))
      throw new TypeError(`there is already an input ${JSON.stringify(call.name)}`);
    const descriptors = this.check(call);
    calls.push(call);
    return descriptors.map((descriptor, index) => new Result(this, calls.length - 1, index, descriptor));
  }

  /**
   * Gives the file's parts, and lets go of the calls. By the standard's rules, each output must be computed, and an input that
   * none depends on is dropped.
   */
  finish(outputs: ReadonlyMap<string, Result>, isStandard: boolean, uploadedSize = 0): Uint8Array[] {
    const calls = this.#calls ?? [];
    if (outputs.size === 0) throw new TypeError("there are no outputs");
    const needed = new Set<number>();
    for (const [name, result] of outputs) {
      if (name === "") throw new TypeError("the name of an output is empty");
      const { method, operands } = at(calls, this.#own(`the output ${JSON.stringify(name)}`, result).call);
      if (isStandard && operands.length === 0)
        throw new TypeError(`the output ${JSON.stringify(name)} is the builder's ${method}. Pass it through identity`);
      needed.add(result.call);
    }
    // A set's iterator also visits what is added meanwhile.
    for (const index of needed) for (const [, { call }] of at(calls, index).operands) needed.add(call);
    const parts = writeRecipe(
      calls.map((call, index) => (needed.has(index) || (call.name && !isStandard) ? call : null)),
      outputs,
      uploadedSize,
    );
    this.#calls = undefined;
    return parts;
  }

  #own(name: string, result: Result): Result {
    if (result.recipe !== this) throw new TypeError(`${name} is from another builder`);
    return result;
  }
}
