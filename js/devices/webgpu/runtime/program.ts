// Replays a plan. It knows no operator.
import { at, roundUp } from "../../../util/values.js";
import type { Program } from "../../device.js";
import type { Connection } from "./connection.js";
import { createFilled, type Memory, USAGE } from "./memory.js";
import type { Plan, Range } from "./plan.js";

/** The default of `minUniformBufferOffsetAlignment`. */
const UNIFORM_ALIGNMENT = 256;
const MAP_READ = 1;
const CHECK_BYTES = 12;

/** Gives where each of some parts starts if they lie one after another, and last where they end. */
function offsetsOf(sizes: readonly number[], alignment: number): number[] {
  let end = 0;
  return [0, ...sizes.map((size) => (end += roundUp(size, alignment)))];
}

/** Gives the message of the first check that has failed. */
function failureIn(status: DataView, checks: Plan["checks"]): string | undefined {
  const index = checks.findIndex((_, each) => status.getUint32(each * CHECK_BYTES, true) !== 0);
  if (index < 0) return undefined;
  const [before, after] = at(checks, index);
  return after === null ? before : `${before}${status.getBigInt64(index * CHECK_BYTES + 4, true)}${after}`;
}

export class Replay implements Program {
  readonly #connection: Connection;
  readonly #memory: Memory;
  readonly #plan: Plan;
  readonly #releases: (() => void)[] = [];
  /** The outputs and then the status, and where each lies in a staging buffer. */
  readonly #results: (Range | null)[];
  readonly #resultOffsets: number[];
  /** Each run in flight has a staging buffer of its own. These are free. */
  readonly #staging: GPUBuffer[] = [];
  #pipelines: GPUComputePipeline[] = [];
  #weights: GPUBuffer[] = [];
  #parameters: GPUBufferBinding[] = [];
  #bound: { arenas: Memory["arenas"]; groups: GPUBindGroup[] } | undefined;
  #isDestroyed = false;

  private constructor(connection: Connection, memory: Memory, plan: Plan) {
    this.#connection = connection;
    this.#memory = memory;
    this.#plan = plan;
    this.#results = [...plan.outputs, plan.status ?? null];
    this.#resultOffsets = offsetsOf(
      this.#results.map((range) => range?.size ?? 0),
      4,
    );
  }

  static async compile(
    connection: Connection,
    memory: Memory,
    plan: Plan,
    constant: (index: number) => Uint8Array,
  ): Promise<Replay> {
    const program = new Replay(connection, memory, plan);
    const releases = program.#releases;
    try {
      // The pipelines compile while the weights are copied.
      [program.#pipelines] = await Promise.all([
        Promise.all(plan.shaders.map((code) => connection.pipeline(code, releases))),
        memory.reserve(plan.arenas),
        connection.step("uploading", (device) => {
          program.#weights = plan.weights.map((weight) => memory.weight(weight, constant, releases));
          program.#uploadParameters(device);
        }),
      ]);
      return program;
    } catch (error) {
      program.destroy();
      throw error;
    }
  }

  async run(inputs: readonly Uint8Array[]): Promise<ArrayBuffer[]> {
    let staging = this.#staging.pop();
    let results;
    try {
      results = await this.#connection.step("running", (device) => {
        const size = Math.max(this.#resultOffsets.at(-1) ?? 0, 4);
        staging ??= device.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyDestination });
        this.#submit(device, inputs, staging);
        return this.#read(staging);
      });
    } finally {
      if (staging && results && !this.#isDestroyed) this.#staging.push(staging);
      else staging?.destroy();
    }
    const failure = failureIn(new DataView(results.pop() as ArrayBuffer), this.#plan.checks);
    if (failure) throw new this.#connection.Failure("invalid-input", failure);
    return results;
  }

  destroy(): void {
    this.#isDestroyed = true;
    for (const release of this.#releases.splice(0)) release();
    for (const buffer of this.#staging.splice(0)) buffer.destroy();
  }

  #uploadParameters(device: GPUDevice): void {
    const lists = this.#plan.dispatches.map(({ parameters }) => parameters);
    const offsets = offsetsOf(
      lists.map(({ length }) => 4 * length),
      UNIFORM_ALIGNMENT,
    );
    const buffer = createFilled(device, Math.max(at(offsets, lists.length), 1), USAGE.uniform, (memory) => {
      lists.forEach((words, index) => {
        new Uint32Array(memory, at(offsets, index)).set(words);
      });
    });
    this.#releases.push(() => {
      buffer.destroy();
    });
    this.#parameters = lists.map(({ length }, index) => ({
      buffer,
      offset: at(offsets, index),
      size: roundUp(4 * length, 16),
    }));
  }

  #bindGroups(device: GPUDevice): GPUBindGroup[] {
    const { arenas } = this.#memory;
    if (this.#bound?.arenas === arenas) return this.#bound.groups;
    const groups = this.#plan.dispatches.map(({ shader, bindings, parameters }, index) => {
      const resources: GPUBufferBinding[] = bindings.map((binding) =>
        typeof binding === "number"
          ? { buffer: at(this.#weights, binding) }
          : { buffer: at(arenas, binding.arena), offset: binding.offset, size: roundUp(binding.size, 16) },
      );
      if (parameters.length > 0) resources.push(at(this.#parameters, index));
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      return device.createBindGroup({ layout: at(this.#pipelines, shader).getBindGroupLayout(0), entries });
    });
    this.#bound = { arenas, groups };
    return groups;
  }

  #submit(device: GPUDevice, inputs: readonly Uint8Array[], staging: GPUBuffer): void {
    const { dispatches, status } = this.#plan;
    const bufferOf = ({ arena }: Range) => at(this.#memory.arenas, arena);
    this.#plan.inputs.forEach((range, index) => {
      if (!range) return;
      // A write takes whole words. Firefox refuses a view of shared memory, and Dawn in Node crashes on one.
      const bytes = new Uint8Array(roundUp(range.size, 4));
      bytes.set(at(inputs, index));
      device.queue.writeBuffer(bufferOf(range), range.offset, bytes);
    });
    const encoder = device.createCommandEncoder();
    if (status) encoder.clearBuffer(bufferOf(status), status.offset, status.size);
    const pass = encoder.beginComputePass();
    this.#bindGroups(device).forEach((group, index) => {
      const { shader, grid } = at(dispatches, index);
      pass.setPipeline(at(this.#pipelines, shader));
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(...grid);
    });
    pass.end();
    this.#results.forEach((range, index) => {
      if (range)
        encoder.copyBufferToBuffer(
          bufferOf(range),
          range.offset,
          staging,
          at(this.#resultOffsets, index),
          roundUp(range.size, 4),
        );
    });
    device.queue.submit([encoder.finish()]);
  }

  async #read(staging: GPUBuffer): Promise<ArrayBuffer[]> {
    await staging.mapAsync(MAP_READ);
    const memory = staging.getMappedRange();
    const results = this.#results.map((range, index) => {
      const start = at(this.#resultOffsets, index);
      return memory.slice(start, start + (range?.size ?? 0));
    });
    staging.unmap();
    return results;
  }
}
