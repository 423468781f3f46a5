import type { DeviceKind } from "./device.js";
import { webgpu } from "./webgpu/index.js";
import { webnn } from "./webnn/index.js";

/** The table of devices, in the order in which `"auto"` tries them. src/backends/devices.cpp has their planners. */
export const DEVICES: readonly DeviceKind[] = [webnn, webgpu];
