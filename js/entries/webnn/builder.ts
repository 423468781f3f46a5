import { messageOf } from "../../errors.js";
import { record } from "../../idl/convert.js";
import type { MLOperand } from "../../idl/operand.js";
import type { GraphBuilder } from "../../idl/types.js";
import { Builder, type BuilderPolicy } from "../../recipe/builder.js";
import { operand } from "../../recipe/call.js";
import { Recipe } from "../../recipe/recipe.js";
import { internals } from "../shared/internals.js";
import { type MLContext, timelineOf } from "./context.js";
import { invalidState, KEY, typeError } from "./errors.js";
import { MLGraph } from "./graph.js";
import { bytesIn, type MLTensor, tensorState } from "./tensor.js";
import type { Timeline } from "./timeline.js";

function standardPolicy(timeline: Timeline, recipe: Recipe): BuilderPolicy {
  return {
    refuse: typeError,
    refusesUnknownOptions: false,
    hasBaselineGelu: true,
    requireOpen(method) {
      timeline.requireAlive(method);
      if (recipe.isFinished) throw invalidState(`${method}: the builder has built its graph`);
    },
    constantTensor(tensor) {
      const state = tensorState(tensor, "an only argument");
      const read = () => bytesIn(state, timeline, () => "a constant's tensor");
      read();
      if (!state.constant) throw typeError("the tensor is not from createConstantTensor");
      return [state.descriptor, read];
    },
  };
}

const Base = Builder as unknown as new (...args: unknown[]) => GraphBuilder & { constant(tensor: MLTensor): MLOperand };

export class MLGraphBuilder extends Base {
  readonly #timeline: Timeline;
  readonly #recipe: Recipe;
  readonly #policy: BuilderPolicy;

  constructor(context: MLContext) {
    const timeline = timelineOf(context, "context");
    timeline.requireAlive("MLGraphBuilder");
    const recipe = new Recipe(timeline.checker);
    const policy = standardPolicy(timeline, recipe);
    super(recipe, policy);
    this.#timeline = timeline;
    this.#recipe = recipe;
    this.#policy = policy;
  }

  async build(outputs: Readonly<Record<string, MLOperand>>): Promise<MLGraph> {
    const timeline = this.#timeline;
    this.#policy.requireOpen("build");
    let file: Uint8Array[];
    try {
      file = this.#recipe.finish(record(operand)(outputs, "outputs"), true);
    } catch (error) {
      throw typeError(`build: ${messageOf(error)}`);
    }
    const executable = await internals()
      .compileRecipe(file, timeline.threads)
      .catch((error: unknown) => {
        throw new DOMException(`build: ${messageOf(error)}`, "OperationError");
      });
    const graph = new MLGraph(KEY, timeline, executable);
    if (timeline.isLost) graph.destroy();
    timeline.requireAlive("build");
    return graph;
  }

  get [Symbol.toStringTag](): string {
    return "MLGraphBuilder";
  }
}
