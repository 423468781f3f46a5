// One GPUDevice, which all the models on a GPU share with its pipelines. It is destroyed with the last of them.
import { messageOf } from "../../../errors.js";
import { abortable, onAbort } from "../../../util/abort.js";
import { deadline, withDeadline } from "../../../util/deadline.js";
import type { Host } from "./host.js";
import { Shared } from "./shared.js";

const CREATION_SECONDS = 10;
/** A device that finishes no step for this long is given up. */
const STALL_SECONDS = 120;

/** No shader needs more than the default of any other limit. */
const LIMITS = ["maxStorageBufferBindingSize", "maxBufferSize", "maxStorageBuffersPerShaderStage"] as const;
const ERROR_FILTERS = ["validation", "internal", "out-of-memory"] as const;

const connections = new WeakMap<GPU, Promise<Connection>>();

export class Connection {
  readonly device: GPUDevice;
  readonly Failure: Host["Failure"];
  readonly #pipelines = new Shared<Promise<GPUComputePipeline>>();
  readonly #loss = new AbortController();
  #users = 0;
  #stepsDone = 0;

  private constructor(device: GPUDevice, { Failure }: Host) {
    this.device = device;
    this.Failure = Failure;
    onAbort(this.#loss.signal, () => {
      device.destroy();
    });
    void device.lost.then(({ message }) => {
      this.#loss.abort(new Error(`the device was lost${message ? `: ${message}` : ""}`));
    });
  }

  /** Call `leave` once for each of these. */
  static async join(host: Host): Promise<Connection> {
    const known = connections.get(host.gpu);
    const joining = (async () => {
      const last = await known?.catch(() => undefined);
      const connection = last && !last.loss ? last : new Connection(await Connection.#request(host.adapter), host);
      connection.#users++;
      return connection;
    })();
    connections.set(host.gpu, joining);
    return joining;
  }

  static #request(adapter: GPUAdapter): Promise<GPUDevice> {
    const request = adapter.requestDevice({
      requiredFeatures: adapter.features.has("subgroups") ? ["subgroups"] : [],
      requiredLimits: Object.fromEntries(LIMITS.map((name) => [name, adapter.limits[name]])),
    });
    return withDeadline(CREATION_SECONDS, request, (late) => {
      late.destroy();
    });
  }

  /** Why the device can do no more, if it cannot. */
  get loss(): Error | undefined {
    return this.#loss.signal.reason as Error | undefined;
  }

  leave(): void {
    if (--this.#users === 0) this.#loss.abort(new Error("the device was destroyed"));
  }

  pipeline(code: string, releases: (() => void)[]): Promise<GPUComputePipeline> {
    const compile = () =>
      this.step("compiling", (device) =>
        device.createComputePipelineAsync({ layout: "auto", compute: { module: device.createShaderModule({ code }) } }),
      );
    return this.#pipelines.take(code, compile, releases);
  }

  /**
   * Does one step of work, which must make its calls of the device before it first waits. WebGPU skips a call that fails
   * and goes on, so the result counts only once the device has said that none did.
   */
  async step<T>(name: string, work: (device: GPUDevice) => T | Promise<T>): Promise<T> {
    const { device } = this;
    const giveUp = (error: Error) => {
      this.#loss.abort(error);
    };
    const cancel = deadline(STALL_SECONDS, giveUp, () => this.#stepsDone);
    try {
      this.#loss.signal.throwIfAborted();
      for (const filter of ERROR_FILTERS) device.pushErrorScope(filter);
      const result = new Promise<T>((resolve) => {
        resolve(work(device));
      });
      const scopes = Promise.all(ERROR_FILTERS.map(() => device.popErrorScope()));
      await abortable(Promise.allSettled([result, scopes]), this.#loss.signal);
      const error = (await scopes).find((each) => each !== null);
      if (error) throw new Error(error.message);
      return await result;
    } catch (error) {
      const cause = this.loss ?? error;
      throw new this.Failure("backend-failed", `WebGPU failed while ${name}: ${messageOf(cause)}`, { cause });
    } finally {
      cancel();
      this.#stepsDone++;
    }
  }
}
