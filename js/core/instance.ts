// The one instance of the wasm module, which all models share.
import { platform } from "#platform";
import { messageOf, TensorlaneError } from "../errors.js";
import { Threads } from "./threads.js";
import type { Core, Failure } from "./types.js";
import { chooseVariant } from "./variants.js";

let compiled: Promise<WebAssembly.Module> | undefined;
let current: Promise<Instance> | undefined;

export class Instance {
  readonly threads: Threads;
  readonly memory: WebAssembly.Memory;
  readonly #core: Core;
  #hasTrapped = false;

  constructor(core: Core) {
    this.#core = core;
    this.memory = core.wasmMemory;
    this.threads = new Threads(core.PThread);
  }

  /** Makes a call, and throws its failure. */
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
    const { failure, message } = (result ?? {}) as Partial<Failure>;
    if (failure) throw new TensorlaneError(failure, message ?? "");
    return result as T;
  }
}

function unavailable(cause: unknown): TensorlaneError {
  if (cause instanceof TensorlaneError) return cause;
  const { href } = platform.wasmUrl(chooseVariant());
  return new TensorlaneError("backend-unavailable", `Cannot load Tensorlane's ${href}: ${messageOf(cause)}`, { cause });
}

/** Downloads and compiles the wasm file, once. After a failure, the next call tries again. */
export async function loadModule(): Promise<WebAssembly.Module> {
  if (!compiled) {
    const variant = chooseVariant();
    // Both downloads start now. A failure of the glue is met again where it is needed.
    platform.importGlue(variant).catch(() => undefined);
    compiled = platform.compileWasm(platform.wasmUrl(variant)).catch((error: unknown) => {
      compiled = undefined;
      throw unavailable(error);
    });
  }
  return compiled;
}

/** A worker is given the module that its page has compiled. */
export function adoptModule(module: WebAssembly.Module): void {
  compiled = Promise.resolve(module);
}

async function instantiate(): Promise<Instance> {
  try {
    const [{ default: factory }, module] = await Promise.all([platform.importGlue(chooseVariant()), loadModule()]);
    const core = await new Promise<Core>((resolve, reject) => {
      factory({
        instantiateWasm(imports, done) {
          WebAssembly.instantiate(module, imports)
            .then((instance) => {
              done(instance, module);
            })
            .catch(reject);
        },
      }).then(resolve, reject);
    });
    return new Instance(core);
  } catch (cause) {
    throw unavailable(cause);
  }
}

/** Loads the module the first time that it is needed. After a failure, the next call tries again. */
export function loadCore(): Promise<Instance> {
  return (current ??= instantiate().catch((error: unknown) => {
    current = undefined;
    throw error;
  }));
}
