// Node with a real limit on its address space. tests/package/webkit.test.js does the same to WebKit.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "@jest/globals";
import { ONE_HEAP } from "../support/address-space.js";

const WITHOUT_GUARDS = "--disable-wasm-trap-handler";

/** What fixtures/hosts/small-device.js gives in a process that may add so many MiB to what it has. */
async function outcomeWith(room, worker, ...flags) {
  const code = `
    import { tryWithLittleRoom } from "./tests/package/fixtures/hosts/small-device.js";
    import { leaveRoom } from "./tests/support/address-space.js";
    import { NEGATE } from "./tests/support/tflite.js";
    leaveRoom(process.pid, ${room});
    console.log(JSON.stringify(await tryWithLittleRoom(NEGATE, ${worker}).catch(({ code, message }) => ({ code, message }))));`;
  const options = { cwd: new URL("../..", import.meta.url), env: { ...process.env, ...ONE_HEAP }, timeout: 60_000 };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [...flags, "--input-type=module", "-e", code],
    options,
  );
  return JSON.parse(stdout);
}

const SURVIVED = { refusal: "out-of-memory", answers: [-4, -4] };
const PLAIN = { ...SURVIVED, threads: 1, reasons: [expect.stringContaining("no room for a shared memory")] };

(process.platform === "linux" ? describe : describe.skip)("under a limit on address space", () => {
  test.each([false, true])("a smaller memory keeps the threads (worker: %s)", async (worker) => {
    expect(await outcomeWith(1800, worker, WITHOUT_GUARDS)).toEqual({ ...SURVIVED, threads: 2, reasons: [] });
  });

  test("the plain build runs where no shared memory fits", async () => {
    expect(await outcomeWith(300, false, WITHOUT_GUARDS)).toEqual(PLAIN);
  });

  test("so it does in a worker", async () => {
    expect(await outcomeWith(560, true, WITHOUT_GUARDS)).toEqual(PLAIN);
  });

  test("a worker that has no room is refused, and does not end the process", async () => {
    const message = expect.stringContaining("address space");
    expect(await outcomeWith(100, true, WITHOUT_GUARDS)).toEqual({ code: "backend-unavailable", message });
  });

  test("without the flag, the error names it", async () => {
    // The limit comes after Node has started, so even a version that would adapt to it keeps its guards.
    const message = expect.stringContaining(WITHOUT_GUARDS);
    expect(await outcomeWith(1800, false)).toEqual({ code: "out-of-memory", message });
  });
});
