// The one instance of the wasm module, which all models share.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../errors.js";
import type { Variant } from "../platform/assets.js";
import { locate } from "./assets.js";
import { bindCalls } from "./calls.js";
import { compileFile } from "./compile.js";
import { createSharedMemory, forgetRefusal, sharedMemoryObstacle } from "./memory.js";
import { Threads } from "./threads.js";
import { type Core, FAILED, type Failure, type Module } from "./types.js";
import { adoptedCore, chooseVariant, type CompiledCore } from "./variants.js";

const compiled = new Map<Variant, WebAssembly.Module>();
let current: Promise<Instance> | undefined;

export class Instance {
  readonly threads: Threads;
  readonly #module: Module;
  readonly #core: Core;
  #memory: ArrayBufferLike = new ArrayBuffer(0);
  #hasTrapped = false;

  constructor(module: Module) {
    this.#module = module;
    this.#core = bindCalls(module);
    this.threads = new Threads(module.PThread);
  }

  get hasTrapped(): boolean {
    return this.#hasTrapped;
  }

  /**
   * Gives the wasm memory's buffer, which reaches at least to `end`. The buffer is replaced when the memory grows, but
   * getting it is slow, so it is cached.
   */
  memoryTo(end: number): ArrayBufferLike {
    if (this.#memory.byteLength <= end) this.#memory = this.#module.wasmMemory.buffer;
    return this.#memory;
  }

  /** Writes the text that the next call takes. */
  writeText(text: string | Uint8Array): void {
    const bytes = typeof text === "string" ? new TextEncoder().encode(text) : text;
    const address = this.guard((core) => core.reserveText(bytes.length));
    new Uint8Array(this.memoryTo(address + bytes.length), address, bytes.length).set(bytes);
  }

  /** Makes a call into the core, and throws if it fails. */
  guard<T>(call: (core: Core) => T | Failure): T {
    let result: T | Failure;
    try {
      result = call(this.#core);
    } catch (cause) {
      // A trap skips C++'s clean-up, so models that are loaded from now on get a new instance.
      if (!this.#hasTrapped) current = undefined;
      this.#hasTrapped = true;
      throw new TensorlaneError("backend-failed", `WebAssembly failed: ${messageOf(cause)}`, { cause });
    }
    if (result !== FAILED) return result;
    const { code, message } = this.#core.lastFailure();
    throw new TensorlaneError(code, message);
  }
}

/**
 * Downloads and compiles the wasm file, once. The next call tries again if that fails, if all callers abort, or if the
 * file moves.
 */
export async function loadModule(signal?: AbortSignal): Promise<CompiledCore> {
  const variant = chooseVariant();
  const module = adoptedCore(variant)?.module ?? compiled.get(variant) ?? (await compileFile(locate(variant), signal));
  if (!adoptedCore(variant)) compiled.set(variant, module);
  return { variant, module };
}

function startGlue({ variant, module }: CompiledCore): Promise<Module> {
  return new Promise((resolve, reject) => {
    platform
      .glue(variant)({
        createSharedMemory,
        startThread: () => platform.startThread(locate("thread"), variant),
        instantiateWasm(imports, done) {
          WebAssembly.instantiate(module, imports)
            .then((instance) => {
              done(instance, module);
            })
            .catch(reject);
        },
      })
      .then(resolve as (core: object) => void, reject);
  });
}

async function instantiate(): Promise<Instance> {
  const core = await loadModule();
  try {
    return new Instance(await startGlue(core));
  } catch (cause) {
    // If the device has refused the shared memory, the next choice is the plain build.
    if (core.variant !== "plain" && sharedMemoryObstacle()) return instantiate();
    const isFull = /memory/i.test(messageOf(cause)) && (cause as Error).name === "RangeError";
    const advice = (isFull && platform.memoryAdvice) || "";
    const problem = `Cannot start Tensorlane's WebAssembly: ${messageOf(cause)}${advice}`;
    throw new TensorlaneError(isFull ? "out-of-memory" : "backend-unavailable", problem, { cause });
  }
}

/** Loads the module the first time that it is needed. After a failure, the next call tries again. */
export function loadCore(): Promise<Instance> {
  return (current ??= instantiate().catch((error: unknown) => {
    current = undefined;
    forgetRefusal();
    throw error;
  }));
}
