// The part of WebGPU that every page downloads. The rest is fetched only once there is an adapter worth using.
import { loadRuntime } from "#webgpu-runtime";
import { messageOf, printable, TensorlaneError } from "../../errors.js";
import type { LoadOptions } from "../../types.js";
import { withDeadline } from "../../util/deadline.js";
import { locate } from "../../wasm/assets.js";
import { compileFile } from "../../wasm/compile.js";
import { givenModule } from "../../wasm/variants.js";
import type { DeviceKind } from "../device.js";

const ADAPTER_SECONDS = 5;
const ABSENCE = "This platform has no WebGPU, or the page is not a secure context: there is no navigator.gpu";

function findApi({ gpu }: LoadOptions): GPU | undefined {
  return (gpu as GPU | undefined) ?? (globalThis as { navigator?: Partial<Navigator> }).navigator?.gpu;
}

const unavailable = (message: string) => new TensorlaneError("backend-unavailable", message);

async function findAdapter(gpu: GPU | undefined): Promise<GPUAdapter> {
  if (!gpu) throw unavailable(ABSENCE);
  let cause = "the GPU is not supported, or is turned off";
  try {
    const adapter = await withDeadline(ADAPTER_SECONDS, gpu.requestAdapter({ powerPreference: "high-performance" }));
    if (adapter) return adapter;
  } catch (error) {
    cause = messageOf(error);
  }
  throw unavailable(`WebGPU has no adapter: ${cause}`);
}

/** Older browsers have no `info`, or say on the adapter itself whether it is software. */
function describe(adapter: { info?: Partial<GPUAdapterInfo>; isFallbackAdapter?: boolean }) {
  const { vendor = "", architecture = "", isFallbackAdapter = adapter.isFallbackAdapter } = adapter.info ?? {};
  return { software: isFallbackAdapter === true, vendor, architecture };
}

let compiled: WebAssembly.Module | undefined;

async function loadPlanner(): Promise<WebAssembly.Module> {
  return givenModule("webgpu") ?? (compiled ??= await compileFile(locate("planner")));
}

export const webgpu: DeviceKind = {
  name: "webgpu",
  title: "WebGPU",

  absence(options) {
    if (!findApi(options)) return ABSENCE;
    return options.device === "cpu" ? 'WebGPU is left out, since the option "device" is "cpu"' : undefined;
  },

  async open(options) {
    const gpu = findApi(options);
    const adapter = await findAdapter(gpu);
    const { software, vendor } = describe(adapter);
    if (software && options.backend !== "webgpu")
      throw unavailable("WebGPU's adapter is software, which is slower than wasm");
    const [{ openDevice }, planner] = await Promise.all([loadRuntime(), loadPlanner()]);
    return openDevice({ gpu: gpu as GPU, adapter, vendor, planner, Failure: TensorlaneError });
  },

  async probe(options) {
    try {
      const adapter = await findAdapter(findApi(options));
      return { available: true, ...describe(adapter), features: [...adapter.features] };
    } catch (error) {
      return { available: false, reason: printable(messageOf(error)) };
    }
  },
};
