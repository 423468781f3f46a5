import { at } from "../../util/values.js";
import type { Program } from "../device.js";
import type { Context } from "./context.js";
import { type Binding, build, type Plan } from "./plan.js";
import type { Destroyable, MLGraph, MLTensor } from "./types.js";

type Bound = Binding & { tensor: MLTensor };

function byName(bindings: readonly Bound[]): Record<string, MLTensor> {
  return Object.fromEntries(bindings.map(({ name, tensor }) => [name, tensor]));
}

/** A built WebNN graph, with the tensors that all of its runs use. A context does its work in order, so they may overlap. */
export class Graph implements Program {
  readonly #context: Context;
  readonly #graph: MLGraph;
  readonly #inputs: readonly Bound[];
  readonly #outputs: readonly Bound[];
  readonly #named: [inputs: Record<string, MLTensor>, outputs: Record<string, MLTensor>];

  private constructor(context: Context, graph: MLGraph, inputs: readonly Bound[], outputs: readonly Bound[]) {
    this.#context = context;
    this.#graph = graph;
    this.#inputs = inputs;
    this.#outputs = outputs;
    this.#named = [byName(inputs), byName(outputs)];
  }

  static async build(context: Context, plan: Plan, constant: (index: number) => Uint8Array): Promise<Graph> {
    const graph = await context.step("build", () => build(plan, context.createBuilder(), constant));
    const made: Destroyable[] = [graph];
    const bind = async (bindings: readonly Binding[], usage: object) => {
      const bound: Bound[] = [];
      for (const binding of bindings) {
        const tensor = await context.step("createTensor", () =>
          context.raw.createTensor({ ...binding.descriptor, ...usage }),
        );
        made.push(tensor);
        bound.push({ ...binding, tensor });
      }
      return bound;
    };
    try {
      return new Graph(
        context,
        graph,
        await bind(plan.inputs, { writable: true }),
        await bind(plan.outputs, { readable: true }),
      );
    } catch (error) {
      for (const each of made) each.destroy?.();
      throw error;
    }
  }

  run(inputs: readonly Uint8Array[]): Promise<ArrayBuffer[]> {
    const { raw } = this.#context;
    return this.#context.step("dispatch", () => {
      for (const { tensor, index } of this.#inputs) raw.writeTensor(tensor, at(inputs, index));
      raw.dispatch(this.#graph, ...this.#named);
      return Promise.all(this.#outputs.map(({ tensor }) => raw.readTensor(tensor)));
    });
  }

  destroy(): void {
    this.#graph.destroy?.();
    for (const { tensor } of [...this.#inputs, ...this.#outputs]) tensor.destroy?.();
  }
}
