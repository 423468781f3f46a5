import type { Executable } from "../../api/internals.js";
import { messageOf, quoted } from "../../errors.js";
import { record, wrongValue } from "../../idl/convert.js";
import type { MLOperandDescriptor } from "../../idl/types.js";
import { spell } from "../../recipe/data.js";
import type { TensorInfo } from "../../types.js";
import { invalidState, requireKey, typeError } from "./errors.js";
import { bytesIn, type TensorState, tensorState } from "./tensor.js";
import type { Timeline } from "./timeline.js";

/** This frees the graphs that a program drops without destroying them. */
const forgotten = new FinalizationRegistry<() => void>((release) => {
  release();
});

/** @internal */
export let dispatch: (timeline: Timeline, graph: unknown, inputs: unknown, outputs: unknown) => void;

function fits({ dataType, shape }: MLOperandDescriptor, info: TensorInfo): boolean {
  return (
    dataType === info.dtype &&
    shape.length === info.shape?.length &&
    shape.every((size, axis) => size === info.shape?.[axis])
  );
}

/** Gives the tensors' data, in the order of the graph's inputs or outputs, and adds each tensor to `bound`. */
function bind(
  timeline: Timeline,
  infos: readonly TensorInfo[],
  tensors: ReadonlyMap<string, TensorState>,
  role: "input" | "output",
  bound: Set<TensorState>,
): { data: Uint8Array; shape: readonly number[] }[] {
  const misnamed = () => {
    const expected = quoted(...infos.map(({ name }) => name));
    return typeError(`dispatch: the graph's ${role}s are [${expected}], not [${quoted(...tensors.keys())}]`);
  };
  if (tensors.size !== infos.length) throw misnamed();
  return infos.map((info) => {
    const subject = () => `dispatch: the ${role} ${quoted(info.name)}`;
    const tensor = tensors.get(info.name);
    if (!tensor) throw misnamed();
    const data = bytesIn(tensor, timeline, subject);
    if (tensor.constant) throw typeError(`${subject()} is a constant tensor`);
    if (bound.has(tensor)) throw typeError(`${subject()} is a tensor that is bound twice`);
    if (!fits(tensor.descriptor, info)) {
      const expected = spell({ dataType: info.dtype, shape: info.shape } as MLOperandDescriptor);
      throw typeError(`${subject()} must be ${expected}, not ${spell(tensor.descriptor)}`);
    }
    bound.add(tensor);
    return { data, shape: tensor.descriptor.shape };
  });
}

export class MLGraph {
  readonly #timeline: Timeline;
  readonly #executable: Executable;

  /** @internal Only a builder makes one. */
  constructor(key: unknown, timeline: Timeline, executable: Executable) {
    requireKey(key);
    this.#timeline = timeline;
    this.#executable = executable;
    timeline.executables.add(executable);
    forgotten.register(this, timeline.release.bind(timeline, executable), this);
  }

  static {
    dispatch = (timeline, graph, inputs, outputs) => {
      if (!(graph instanceof MLGraph)) throw wrongValue("graph", "an MLGraph", graph);
      // The arguments are converted first, as in WebIDL, because a getter among them may destroy the graph.
      const sources = record(tensorState)(inputs, "inputs");
      const targets = record(tensorState)(outputs, "outputs");
      const executable = graph.#executable;
      if (graph.#timeline !== timeline) throw typeError("dispatch: the graph is from another context");
      timeline.requireAlive("dispatch");
      if (!timeline.executables.has(executable)) throw invalidState("dispatch: the graph has been destroyed");
      const bound = new Set<TensorState>();
      const from = bind(timeline, executable.inputs, sources, "input", bound);
      const to = bind(timeline, executable.outputs, targets, "output", bound);
      try {
        executable.run(
          from,
          to.map(({ data }) => data),
        );
      } catch (error) {
        // The standard has no other way to report this, and the outputs must not be read as if they were right.
        timeline.lose(`dispatch failed: ${messageOf(error)}`);
      }
    };
  }

  destroy(): void {
    forgotten.unregister(this);
    this.#timeline.release(this.#executable);
  }

  get [Symbol.toStringTag](): string {
    return "MLGraph";
  }
}
