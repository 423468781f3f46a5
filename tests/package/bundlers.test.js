// The tarball in real bundlers, none of which is told anything about it.
import { spawn } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { createProject, execute } from "./consumer.js";
import { host, ISOLATION, THREADED } from "./hosting.js";

const EXPECTED = { page: THREADED, worker: THREADED, pixel: [10, 20, 30], mark: "TOSA" };

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

async function outcomeAt(url) {
  const page = await browser.open(url);
  return page.evaluate(() => globalThis.outcome).finally(() => page.close());
}

async function outcomeOfFolder(folder) {
  const server = await host(folder);
  return outcomeAt(`${server.url}/index.html`).finally(server.close);
}

function useProject(...packages) {
  const project = createProject();
  beforeAll(() => {
    project.installTarball(...packages);
    project.addPages();
  }, 600_000);
  afterAll(project.remove);
  return { ...project, run: (...args) => execute(project.folder, "npx", "--no-install", ...args) };
}

describe.each(["vite@7.3.8", "vite@8.4.6"])("%s", (vite) => {
  const { folder, run } = useProject(vite);

  test("builds a page", async () => {
    run("vite", "build");
    expect(await outcomeOfFolder(join(folder, "dist"))).toEqual(EXPECTED);
  });

  test("serves it in development, and imports it on a server", async () => {
    writeFileSync(join(folder, "render.js"), `export { loadModel } from "tensorlane";`);
    const script = `
      const server = await (await import("vite")).createServer({ logLevel: "silent", server: { host: "127.0.0.1", port: 0, headers: ${JSON.stringify(ISOLATION)} } });
      const model = await (await server.ssrLoadModule("/render.js")).loadModel("negate.tflite");
      const { y } = await model.run(Float32Array.of(1, 2, 3, 4));
      console.log(JSON.stringify([y.data[3], (await server.listen()).resolvedUrls.local[0]]));`;
    const server = spawn(process.execPath, ["--input-type=module", "-e", script], {
      cwd: folder,
      stdio: ["ignore", "pipe", "inherit"],
    });
    try {
      const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
      const [rendered, url] = JSON.parse(line);
      expect([rendered, await outcomeAt(url)]).toEqual([-4, EXPECTED]);
    } finally {
      server.kill();
    }
  });
});

describe("webpack 5", () => {
  const { folder, run } = useProject("webpack@5.114.2", "webpack-cli@7.3.3");

  test("builds a page", async () => {
    run("webpack", "--mode", "production", "--entry", "./main.js");
    writeFileSync(join(folder, "dist/index.html"), `<!doctype html><script src="main.js"></script>`);
    expect(await outcomeOfFolder(join(folder, "dist"))).toEqual(EXPECTED);
  });

  test("copies the TOSA exporter only for a program that imports it", () => {
    const copied = ["main", "worker"].map((entry) => {
      run(
        "webpack",
        "--mode",
        "production",
        "--entry",
        `./${entry}.js`,
        "--output-path",
        entry,
        "--output-asset-module-filename",
        "[base]",
      );
      return readdirSync(join(folder, entry))
        .filter((name) => /^(tosa|plain)\.wasm$/.test(name))
        .sort();
    });
    expect(copied).toEqual([["plain.wasm", "tosa.wasm"], ["plain.wasm"]]);
  });
});
