import type { CoreModel } from "../core/core-model.js";
import { TensorlaneError } from "../errors.js";
import type { LoadOptions } from "../types.js";
import { at } from "../values.js";
import { Context } from "./context.js";
import { Graph } from "./graph.js";
import type { Plan } from "./plan.js";

/** As many as the core keeps stages for one signature. */
const MOST_GRAPHS = 16;

/** Runs one model's stages on WebNN. Each method is about the next stage of the model's current run. */
export class Accelerator {
  readonly #context: Context;
  /** By stage, the least recently used first. A refusal is kept too, so that it is not worked out again. */
  readonly #graphs = new Map<number, Promise<Graph>>();

  private constructor(context: Context) {
    this.#context = context;
  }

  static async create(options: LoadOptions): Promise<Accelerator> {
    return new Accelerator(await Context.create(options));
  }

  compileStage(model: CoreModel): Promise<Graph> {
    const stage = model.call("wholeStage");
    const graph = this.#graphs.get(stage) ?? this.#build(model, stage);
    this.#graphs.delete(stage);
    this.#graphs.set(stage, graph);
    for (const oldest of [...this.#graphs.keys()].slice(0, -MOST_GRAPHS)) this.#drop(oldest);
    return graph;
  }

  async runStage(model: CoreModel): Promise<void> {
    const graph = await this.compileStage(model);
    const outputs = await graph.run(model.call("stageInputs").map((range) => model.view(range)));
    model.call("stageOutputs").forEach((range, index) => {
      model.view(range).set(new Uint8Array(at(outputs, index)));
    });
    model.call("completeStage");
  }

  destroy(): void {
    for (const stage of this.#graphs.keys()) this.#drop(stage);
    this.#context.destroy();
  }

  async #build(model: CoreModel, stage: number): Promise<Graph> {
    if (stage === 0) {
      throw new TensorlaneError(
        "unsupported-operator",
        "WebNN cannot run this model: it has control flow, or shapes that depend on data",
      );
    }
    const { plan, obstacles } = JSON.parse(model.call("planStage", this.#context.limits.accepts)) as {
      plan: Plan;
      obstacles: string[];
    };
    if (obstacles.length > 0) {
      throw new TensorlaneError(
        "unsupported-operator",
        ["WebNN cannot run these operators:", ...obstacles].join("\n  "),
      );
    }
    return Graph.build(this.#context, plan, (index) => model.view(model.call("planConstant", index)));
  }

  #drop(stage: number): void {
    this.#graphs.get(stage)?.then(
      (graph) => {
        graph.destroy();
      },
      () => undefined,
    );
    this.#graphs.delete(stage);
  }
}
