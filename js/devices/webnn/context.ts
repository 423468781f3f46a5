// Creates a WebNN context, whatever the revision of the API, and never waits on it for ever.
import { messageOf, TensorlaneError } from "../../errors.js";
import type { LoadOptions } from "../../types.js";
import { abortable, onAbort } from "../../util/abort.js";
import { abortAfter, withDeadline } from "../../util/deadline.js";
import { INTERNALS } from "../../util/internals-key.js";
import { Limits } from "./limits.js";
import type { Api, MLContext, MLGraphBuilder } from "./types.js";

const CREATION_SECONDS = 5;
/** Any later step may take this long. Compiling for an NPU can need most of it. */
const STEP_SECONDS = 120;

/** The implementation of WebNN that a load would use, if there is one. Our own is only a detour to wasm, so it must be asked for. */
function findApi({ webnn, backend }: LoadOptions): Api | undefined {
  if (webnn) return webnn as Api;
  const { navigator, MLGraphBuilder } = globalThis as Partial<Api> & { navigator?: Partial<Api> };
  const ml = navigator?.ml;
  return ml && MLGraphBuilder && (backend === "webnn" || !(INTERNALS in ml)) ? { ml, MLGraphBuilder } : undefined;
}

function explainAbsence(): string {
  const { isSecureContext } = globalThis as { isSecureContext?: boolean };
  const cause =
    isSecureContext === false ? "WebNN needs a secure context, such as HTTPS" : "This platform has no WebNN";
  return `${cause}: there is no native navigator.ml`;
}

export function absence(options: LoadOptions): string | undefined {
  return findApi(options) ? undefined : explainAbsence();
}

type DeviceOption = "deviceType" | "accelerated";

/** Each revision of the API reads one of these members and ignores the other, which tells them apart. */
function contextOptions(device: LoadOptions["device"], read: Set<DeviceOption>): object {
  return {
    get deviceType() {
      read.add("deviceType");
      return device;
    },
    get accelerated() {
      read.add("accelerated");
      return device && device !== "cpu";
    },
  };
}

export class Context {
  readonly raw: MLContext;
  readonly limits: Limits;
  readonly deviceOption: DeviceOption | undefined;
  readonly #api: Api;
  readonly #loss = new AbortController();

  private constructor(api: Api, raw: MLContext, [deviceOption]: Set<DeviceOption>) {
    this.deviceOption = deviceOption;
    this.#api = api;
    this.raw = raw;
    this.limits = new Limits(raw.opSupportLimits());
    // One that has stopped answering would otherwise keep its graphs for as long as the model lives.
    onAbort(this.#loss.signal, () => raw.destroy?.());
    void raw.lost?.then(({ message }) => {
      this.#loss.abort(new Error(`the context was lost${message ? `: ${message}` : ""}`));
    });
  }

  static async create(options: LoadOptions): Promise<Context> {
    const api = findApi(options);
    if (!api) throw new TensorlaneError("backend-unavailable", explainAbsence());
    const read = new Set<DeviceOption>();
    let raw: MLContext | undefined;
    try {
      const creation = api.ml.createContext(contextOptions(options.device, read));
      raw = await withDeadline(CREATION_SECONDS, creation, (late) => late.destroy?.());
      return new Context(api, raw, read);
    } catch (cause) {
      raw?.destroy?.();
      throw new TensorlaneError("backend-unavailable", `WebNN's createContext failed: ${messageOf(cause)}`, { cause });
    }
  }

  /** Why the context can do no more, if it cannot. */
  get loss(): Error | undefined {
    return this.#loss.signal.reason as Error | undefined;
  }

  createBuilder(): MLGraphBuilder {
    return new this.#api.MLGraphBuilder(this.raw);
  }

  /** Does one step of work with the context. If that fails or the context is lost, the error names the step. */
  async step<T>(name: string, work: () => Promise<T>): Promise<T> {
    const cancel = abortAfter(STEP_SECONDS, this.#loss);
    try {
      this.#loss.signal.throwIfAborted();
      return await abortable(work(), this.#loss.signal);
    } catch (cause) {
      if (cause instanceof TensorlaneError) throw cause;
      throw new TensorlaneError("backend-failed", `WebNN's ${name} failed: ${messageOf(cause)}`, { cause });
    } finally {
      cancel();
    }
  }

  destroy(): void {
    this.#loss.abort(new Error("the context was destroyed"));
  }
}
