import { ARRAYS } from "../dtypes.js";
import { messageOf, quoted } from "../errors.js";
import { spell } from "../graph/data.js";
import { record, wrongValue } from "../graph/idl.js";
import type { MLOperandDescriptor } from "../graph/types.js";
import type { Model, Tensor, TensorInfo } from "../types.js";
import { bytesOf } from "../values.js";
import { invalidState, requireKey, typeError } from "./errors.js";
import { bytesIn, type TensorState, tensorState } from "./tensor.js";
import type { Timeline } from "./timeline.js";

/** A program need not destroy its graphs. */
const forgotten = new FinalizationRegistry<() => void>((release) => {
  release();
});

/** @internal */
export let dispatch: (timeline: Timeline, graph: unknown, inputs: unknown, outputs: unknown) => void;

/** The tensors in the order of the model's inputs or outputs. */
function bind(timeline: Timeline, infos: readonly TensorInfo[], named: unknown, role: string): TensorState[] {
  const tensors = record(tensorState)(named, `${role}s`);
  const mismatch = () =>
    typeError(
      `dispatch: the graph's ${role}s are [${quoted(...infos.map(({ name }) => name))}], not [${quoted(...tensors.keys())}]`,
    );
  if (tensors.size !== infos.length) throw mismatch();
  return infos.map(({ name, dtype, shape }) => {
    const tensor = tensors.get(name);
    if (!tensor) throw mismatch();
    const subject = `dispatch: the ${role} ${quoted(name)}`;
    bytesIn(tensor, timeline, subject);
    if (tensor.constant) throw typeError(`${subject} is a constant tensor`);
    const [expected, found] = [spell({ dataType: dtype, shape } as MLOperandDescriptor), spell(tensor.descriptor)];
    if (found !== expected) throw typeError(`${subject} must be ${expected}, not ${found}`);
    return tensor;
  });
}

function run(model: Model, inputs: readonly TensorState[], outputs: readonly TensorState[]): void {
  const results = model.runSync<Record<string, Tensor<"uint8">>>(
    inputs.map(({ descriptor, bytes }) => new ARRAYS[descriptor.dataType](bytes?.buffer as ArrayBuffer)),
  );
  for (const [index, output] of outputs.entries()) {
    const result = results[model.outputs[index]?.name ?? ""];
    output.bytes = result && bytesOf(result.data);
  }
}

export class MLGraph {
  readonly #timeline: Timeline;
  readonly #model: Model;

  /** @internal Only a builder makes one. */
  constructor(key: unknown, timeline: Timeline, model: Model) {
    requireKey(key);
    this.#timeline = timeline;
    this.#model = model;
    timeline.models.add(model);
    forgotten.register(this, timeline.release.bind(timeline, model), this);
  }

  static {
    dispatch = (timeline, graph, inputs, outputs) => {
      if (!(graph instanceof MLGraph)) throw wrongValue("graph", "an MLGraph", graph);
      const model = graph.#model;
      if (graph.#timeline !== timeline) throw typeError("dispatch: the graph is from another context");
      if (!timeline.models.has(model)) throw invalidState("dispatch: the graph has been destroyed");
      const [from, to] = [
        bind(timeline, model.inputs, inputs, "input"),
        bind(timeline, model.outputs, outputs, "output"),
      ];
      if (new Set([...from, ...to]).size < from.length + to.length)
        throw typeError("dispatch: a tensor is bound twice");
      try {
        run(model, from, to);
      } catch (error) {
        // The standard has no other way to tell, and the outputs must not be read as if they were right.
        timeline.lose(`dispatch failed: ${messageOf(error)}`);
      }
    };
  }

  destroy(): void {
    forgotten.unregister(this);
    this.#timeline.release(this.#model);
  }

  get [Symbol.toStringTag](): string {
    return "MLGraph";
  }
}
