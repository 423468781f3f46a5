// Keeps within a limit on a process's address space, such as `ulimit -v` sets. Under such a limit, V8 gives a shared
// memory all the room that is left, and then ends the whole process when a worker has none.
import { readFileSync } from "node:fs";
import { Worker, type WorkerOptions } from "node:worker_threads";

/** What a worker reserves with `SMALL_CODE_RANGE`, and some to spare. V8's usual code range alone is 512 MiB. */
const WORKER_BYTES = 2 ** 29;
const SMALL_CODE_RANGE = { resourceLimits: { codeRangeSizeMb: 32 } };

/** The workers that have not reserved their address space yet. */
const starting = new Set<Worker>();

/** Gives the free address space in bytes. It is infinite if there is no limit, or if the system does not report one. */
export function freeAddressSpace(): number {
  try {
    const limit = /^Max address space\s+(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1];
    const usedKib = limit && /^VmSize:\s+(\d+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1];
    return usedKib ? Number(limit) - 1024 * Number(usedKib) - starting.size * WORKER_BYTES : Infinity;
  } catch {
    return Infinity;
  }
}

/** Starts a worker, or throws if there is no address space for one more. */
export function spawnWorker(url: URL, options: WorkerOptions): Worker {
  const free = freeAddressSpace();
  if (free < WORKER_BYTES) throw new Error("the limit on this process's address space leaves no room for it");
  // A worker refuses some of the flags that it would inherit, such as --input-type.
  const worker = new Worker(url, { ...options, execArgv: [], ...(free < Infinity && SMALL_CODE_RANGE) });
  const forget = () => starting.delete(worker);
  starting.add(worker);
  return worker.once("online", forget).once("exit", forget);
}
