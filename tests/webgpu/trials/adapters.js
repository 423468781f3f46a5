// Views of a real GPU, for the option `gpu`. Its devices are real, and check every call against their limits.
import { loadModel } from "tensorlane";
import { GpuWatch } from "../../support/gpu-watch.js";
import { NEGATE } from "../../support/tflite.js";

/** `change` gives the members of the adapter that differ from the real one's. */
export function withAdapter(gpu, change, { wgslLanguageFeatures } = gpu) {
  async function requestAdapter(options) {
    const adapter = await gpu.requestAdapter(options);
    const { info, features, limits } = adapter;
    return { info, features, limits, requestDevice: (wanted) => adapter.requestDevice(wanted), ...change(adapter) };
  }
  return { requestAdapter, wgslLanguageFeatures };
}

/** It has no optional feature, and the specification's default limits. */
export const plainest = (gpu) => withAdapter(gpu, (adapter) => ({ requestDevice: () => adapter.requestDevice() }), {});

/** Keeps a model loaded meanwhile, so that those which `work` loads need not each start a device. */
export async function onOneDevice(gpu, work) {
  const keeper = await loadModel(NEGATE, { backend: "webgpu", gpu });
  return work().finally(() => keeper.dispose());
}

/** Its adapter does not say that it is software, so "auto" tries it. `change` gets each device that it makes. */
export function watched(gpu, change = () => {}) {
  const watch = new GpuWatch();
  const view = withAdapter(gpu, (adapter) => ({
    info: { vendor: adapter.info.vendor, isFallbackAdapter: false },
    async requestDevice(wanted) {
      const device = watch.add(await adapter.requestDevice(wanted));
      change(device);
      return device;
    },
  }));
  return { gpu: view, watch };
}
