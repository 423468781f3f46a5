// Makes the shared memory of the builds that have threads. An engine reserves the whole of such a memory's maximum at once, which
// a small device may refuse. The plain build's memory reserves only what it uses.
import { platform } from "#platform";

const PAGE_BYTES = 65536;
/** This is 256 MiB. A device that cannot spare this much is better served by the plain build. */
const SMALLEST_MAXIMUM_PAGES = 4096;
const NO_ROOM = "This device has no room for a shared memory";

let isKnown = false;
let isRefused = false;

/** Why no build with threads can run here, if none can. */
export function sharedMemoryObstacle(): string | undefined {
  if (isRefused) return NO_ROOM;
  try {
    // Even an empty memory takes address space, so an engine that has made one is not asked again.
    isKnown ||= !(new WebAssembly.Memory({ initial: 0, maximum: 1, shared: true }).buffer instanceof ArrayBuffer);
  } catch {
    // The engine has no shared memory, or has no room for one.
  }
  return isKnown ? undefined : "This JavaScript engine gives no shared memory";
}

/**
 * Halves the maximum until the engine accepts it. If it never does, `sharedMemoryObstacle` says so until
 * `forgetRefusal` is called.
 */
export function createSharedMemory(wanted: Required<WebAssembly.MemoryDescriptor>): WebAssembly.Memory {
  // Half of the room is left for workers and for the program itself.
  const most = (platform.freeAddressSpace?.() ?? Infinity) / 2 / PAGE_BYTES;
  for (let { maximum } = wanted; maximum >= SMALLEST_MAXIMUM_PAGES; maximum /= 2) {
    try {
      if (maximum <= most) return new WebAssembly.Memory({ ...wanted, maximum });
    } catch {
      // A smaller maximum may fit.
    }
  }
  isRefused = true;
  throw new RangeError(NO_ROOM);
}

export function forgetRefusal(): void {
  isRefused = false;
}
