// The tarball in WebKitGTK, which has Safari's engine, and reserves a shared memory whole as Safari does.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { leaveRoom, ONE_HEAP } from "../support/address-space.js";
import { createProject, execute, start } from "./consumer.js";
import { addHostPrograms, everythingWith } from "./everything.js";
import { host } from "./hosting.js";

/** Safari has SharedArrayBuffer in an isolated page, and WebKitGTK only with this. */
const AS_SAFARI = { JSC_useSharedArrayBuffer: "1" };

/** The gigacage is address space that WebKit reserves for memories as it starts, before a test can set a limit. */
const SMALL = { ...AS_SAFARI, ...ONE_HEAP, GIGACAGE_ENABLED: "0" };

const project = createProject();
beforeAll(() => {
  project.installTarball();
  addHostPrograms(project.folder);
});
afterAll(project.remove);

function findBrowser() {
  const paths = readdirSync("/usr/lib").map((folder) => join("/usr/lib", folder, "webkit2gtk-4.1/MiniBrowser"));
  const found = paths.find((path) => existsSync(path));
  if (found) return found;
  throw new Error("WebKitGTK is missing. Install Debian's webkit2gtk-driver, xvfb and xauth.");
}

/** Gives what the page posts, and the wasm files that it asked for. `room` is the MiB that its process may add to what it has. */
async function visit(query, settings, room) {
  let browser;
  const fetched = new Set();
  const server = await host(project.folder, {}, (path) => {
    if (path.endsWith(".wasm")) fetched.add(path.split("/").at(-1));
    if (path !== "/ready") return;
    const pids = execute(project.folder, "pgrep", "--pgroup", browser.pid, "WebKitWebProc");
    for (const pid of pids.trim().split("\n")) leaveRoom(pid, room);
  });
  try {
    const env = { ...settings, HOME: project.folder, TMPDIR: project.folder };
    browser = start({ env }, "xvfb-run", "--auto-servernum", findBrowser(), `${server.url}/page.html${query}`);
    return { outcome: await browser.during(server.result), fetched: [...fetched] };
  } finally {
    await browser?.stop();
    server.close();
  }
}

test("it runs with threads", async () => {
  const { outcome } = await visit("", AS_SAFARI);
  expect(outcome).toEqual({ ...everythingWith(2), wasm: expect.objectContaining({ threads: true }) });
});

test("without SharedArrayBuffer it runs on one thread, and the probe says why", async () => {
  const { outcome } = await visit("", {});
  const wasm = expect.objectContaining({ threads: false, reason: expect.stringContaining("SharedArrayBuffer") });
  expect(outcome).toEqual({ ...everythingWith(1), wasm });
});

describe.each([
  ["on the page", "?small"],
  ["in a worker", "?small&worker"],
])("a small device, %s,", (_name, query) => {
  const SURVIVED = { refusal: "out-of-memory", answers: [-4, -4] };

  test("keeps its threads with a smaller memory", async () => {
    expect(await visit(query, SMALL, 1000)).toEqual({
      outcome: { ...SURVIVED, threads: 2, reasons: [] },
      fetched: ["fixed.wasm"],
    });
  });

  test("takes the plain build if no shared memory fits", async () => {
    expect(await visit(query, SMALL, 250)).toEqual({
      outcome: { ...SURVIVED, threads: 1, reasons: [expect.stringContaining("no room for a shared memory")] },
      fetched: ["fixed.wasm", "plain.wasm"],
    });
  });
});
