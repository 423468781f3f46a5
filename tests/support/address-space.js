// Makes a running process as short of address space as a small device is. It needs Linux.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** With this in its environment, a process's new threads reserve no heaps, so the room does not depend on the cores. */
export const ONE_HEAP = { MALLOC_ARENA_MAX: "1" };

/** Lets the process reserve only so many MiB more. */
export function leaveRoom(pid, mebibytes) {
  const [, kibibytes] = /^VmSize:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  execFileSync("prlimit", [`--pid=${pid}`, `--as=${1024 * kibibytes + 2 ** 20 * mebibytes}`]);
}
