// Counts what a runtime asks of WebGPU, so that none is taken at its word. It runs in Node, Deno and pages.

/** Replaces a method with one that is given the original first. */
export function intercept(object, method, replacement) {
  const original = object[method].bind(object);
  Object.defineProperty(object, method, { value: (...args) => replacement(original, ...args), configurable: true });
}

/** Has `note` see the result and the arguments of each call of a method. */
export function afterEachCall(object, method, note) {
  intercept(object, method, (original, ...args) => {
    const result = original(...args);
    note(result, ...args);
    return result;
  });
}

export class GpuWatch {
  devices = [];
  /** Those that have not been destroyed, by themselves or with their device. */
  buffers = new Set();
  counts = { dispatches: 0, submissions: 0, reads: 0, bytesUp: 0, bytesDown: 0, pipelines: 0, blockingPipelines: 0 };
  shaders = [];

  /** Gives by how much each count grows during `work`. */
  async during(work) {
    const before = { ...this.counts };
    await work();
    return Object.fromEntries(Object.entries(this.counts).map(([name, count]) => [name, count - before[name]]));
  }

  /** Gives the device back. */
  add(device) {
    const [{ counts }, { queue }, own] = [this, device, []];
    this.devices.push(device);
    Object.defineProperty(device, "queue", { value: queue });
    afterEachCall(queue, "submit", () => counts.submissions++);
    afterEachCall(queue, "writeBuffer", (_, _buffer, _offset, data, first = 0, length) => {
      const unit = data.BYTES_PER_ELEMENT ?? 1;
      counts.bytesUp += length === undefined ? data.byteLength - first * unit : length * unit;
    });
    afterEachCall(queue, "writeTexture", (_, _texture, data) => (counts.bytesUp += data.byteLength));
    afterEachCall(device, "createBuffer", (buffer, { mappedAtCreation }) => {
      own.push(buffer);
      this.#addBuffer(buffer, mappedAtCreation);
    });
    afterEachCall(device, "destroy", () => own.forEach((buffer) => this.buffers.delete(buffer)));
    afterEachCall(device, "createShaderModule", (_, { code }) => this.shaders.push(code));
    afterEachCall(device, "createComputePipelineAsync", () => counts.pipelines++);
    afterEachCall(device, "createComputePipeline", () => [counts.pipelines++, counts.blockingPipelines++]);
    afterEachCall(device, "createCommandEncoder", (encoder) =>
      afterEachCall(encoder, "beginComputePass", (pass) => {
        for (const method of ["dispatchWorkgroups", "dispatchWorkgroupsIndirect"])
          afterEachCall(pass, method, () => counts.dispatches++);
      }),
    );
    return device;
  }

  #addBuffer(buffer, isMapped) {
    const { counts } = this;
    this.buffers.add(buffer);
    if (isMapped) counts.bytesUp += buffer.size;
    afterEachCall(buffer, "destroy", () => this.buffers.delete(buffer));
    afterEachCall(buffer, "mapAsync", (_, mode, offset = 0, size = buffer.size - offset) => {
      const isRead = mode === 1;
      counts[isRead ? "bytesDown" : "bytesUp"] += size;
      if (isRead) counts.reads++;
    });
  }
}

/** Watches every device that this page or worker asks for from now on. */
export function watchPage() {
  const watch = new GpuWatch();
  const { prototype } = globalThis.GPUAdapter;
  const { requestDevice } = prototype;
  prototype.requestDevice = async function (...args) {
    return watch.add(await requestDevice.apply(this, args));
  };
  return watch;
}
