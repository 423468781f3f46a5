// Makes the calls of the planner's wasm file. Each device has an instance, whose memory is freed with it.
import { stubImports } from "../../../util/stub-imports.js";
import type { Host } from "./host.js";
import type { Plan } from "./plan.js";

/** See bindings/webgpu.cpp. */
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  reserve(size: number): number;
  plan(binding: number, buffer: number, storageBuffers: number, hasSubgroups: boolean, hasPackedDot: boolean): number;
}

export class Planner {
  readonly #exports: Exports;
  readonly #device: GPUDevice;
  readonly #hasPackedDot: boolean;
  /** The core asks whether a graph has a plan just before it is compiled. */
  #last: { transcript: string; reply: Plan | string } | undefined;

  private constructor(exports: Exports, { gpu, vendor }: Host, device: GPUDevice) {
    this.#exports = exports;
    this.#device = device;
    // Metal has no such instruction, and its stand-in is slower than floats.
    const { wgslLanguageFeatures } = gpu as Partial<GPU>;
    this.#hasPackedDot = wgslLanguageFeatures?.has("packed_4x8_integer_dot_product") === true && vendor !== "apple";
    exports._initialize();
  }

  static async start(host: Host, device: GPUDevice): Promise<Planner> {
    const { exports } = await WebAssembly.instantiate(host.planner, stubImports(host.planner));
    return new Planner(exports as unknown as Exports, host, device);
  }

  /** Gives the plan, or says which operator stands in its way and why. */
  plan(transcript: string): Plan | string {
    if (this.#last?.transcript === transcript) return this.#last.reply;
    const [exports, { limits, features }] = [this.#exports, this.#device];
    // A transcript is ASCII.
    const start = exports.reserve(transcript.length) >>> 0;
    new TextEncoder().encodeInto(transcript, new Uint8Array(exports.memory.buffer, start, transcript.length));
    const address = exports.plan(
      limits.maxStorageBufferBindingSize,
      limits.maxBufferSize,
      limits.maxStorageBuffersPerShaderStage,
      features.has("subgroups"),
      this.#hasPackedDot,
    );
    const rest = new Uint8Array(exports.memory.buffer, address >>> 0);
    const reply = JSON.parse(new TextDecoder().decode(rest.subarray(0, rest.indexOf(0)))) as Plan | string;
    this.#last = { transcript, reply };
    return reply;
  }
}
