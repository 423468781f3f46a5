// Three implementations of WebGPU that need no GPU. Each calls a function of `trials` and gives its result.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { condaPrefix, npmPackages } from "../../scripts/lib/packages.js";
import { root } from "../../scripts/lib/paths.js";
import { launchWebgpuChromium } from "../support/browser.js";
import { startServer } from "../support/server.js";

const CHILD = join(root, "tests/webgpu/child.js");

/** Debian's lavapipe is too old for Dawn. */
async function lavapipe() {
  const prefix = await condaPrefix("lavapipe", ["mesa-lavapipe=26.2.3", "libvulkan-loader"]);
  const drivers = join(prefix, "share/vulkan/icd.d");
  return { VK_ICD_FILENAMES: join(drivers, readdirSync(drivers)[0]), LD_LIBRARY_PATH: join(prefix, "lib") };
}

async function inChild(program, flags, settings, request) {
  const env = { ...process.env, ...(await lavapipe()), ...settings };
  const running = promisify(execFile)(program, [...flags, CHILD], { env, maxBuffer: Infinity });
  running.child.stdin.end(JSON.stringify(request));
  return JSON.parse((await running).stdout);
}

const HOSTS = {
  /** Chromium, on its own SwiftShader. */
  async chromium(request) {
    const browser = await launchWebgpuChromium();
    try {
      const page = await browser.open(request.url);
      return await page.evaluate(async ({ module, name, args, url }) => {
        const trials = await import(`/tests/webgpu/trials/${module}.js`);
        return trials[name]({ gpu: navigator.gpu, url }, ...args);
      }, request);
    } finally {
      await browser.close();
    }
  },

  /** Node with the option `gpu`, on lavapipe. */
  async dawn(request) {
    const packages = await npmPackages("dawn", ["webgpu@0.6.2"]);
    return inChild(process.execPath, [], { TENSORLANE_DAWN: join(packages, "webgpu/index.js") }, request);
  },

  /** wgpu, on lavapipe. Without its install script, the program stays in a package for this platform. */
  async deno(request) {
    const packages = await npmPackages("deno", ["deno@2.9.6"]);
    const program = join(packages, "@deno", readdirSync(join(packages, "@deno"))[0], "deno");
    const flags = ["run", "--unstable-webgpu", "--no-lock", "--allow-read", "--allow-env", "--allow-net=127.0.0.1"];
    return inChild(program, flags, { DENO_NO_UPDATE_CHECK: "1", DENO_DIR: join(root, "build/deno") }, request);
  },
};

/**
 * @param {keyof HOSTS} host
 * @param {string} trial a module and its export, as in "answers.judgeCases". That is called with `{ gpu, url }` and `args`.
 * @param {object} [served] the options of the server at `url`
 */
export async function tryOn(host, trial, args = [], served = {}) {
  const [module, name] = trial.split(".");
  const server = await startServer(served);
  try {
    return await HOSTS[host]({ module, name, args, url: server.url });
  } finally {
    await server.close();
  }
}
