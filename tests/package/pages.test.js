// The tarball in pages that have no bundler.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { condaPrefix } from "../../scripts/lib/packages.js";
import { launchChromium } from "../support/browser.js";
import { createProject, start } from "./consumer.js";
import { host, THREADED } from "./hosting.js";

const LIBRARY = "/node_modules/tensorlane/dist/browser.js";

const project = createProject();
const servers = [];
let browser;

beforeAll(async () => {
  project.installTarball();
  project.addPages();
  writeFileSync(join(project.folder, "plain.html"), `<!doctype html><script type="module" src="plain.js"></script>`);
  browser = await launchChromium();
});
afterEach(() => servers.splice(0).forEach((server) => server.close()));
afterAll(async () => {
  await browser?.close();
  project.remove();
});

async function serve(headers) {
  servers.push(await host(project.folder, headers));
  return servers.at(-1);
}

async function resultInChromium(query, headers) {
  const { url, result } = await serve(headers);
  const page = await browser.open(`${url}/plain.html${query}`);
  return result.finally(() => page.close());
}

test("a plain module script runs it", async () => {
  expect(await resultInChromium(`?library=${LIBRARY}`)).toEqual(THREADED);
});

test("so does a page with a strict policy", async () => {
  const policy = { "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };
  expect(await resultInChromium(`?library=${LIBRARY}`, policy)).toEqual(THREADED);
});

test("so does a page that takes it from another origin", async () => {
  const { url } = await serve({ "Access-Control-Allow-Origin": "*" });
  expect(await resultInChromium(`?library=${url}${LIBRARY}`)).toEqual(THREADED);
});

test("so does a service worker, on one thread", async () => {
  expect(await resultInChromium("")).toEqual([{ last: -4, threads: 1 }]);
});

test("so does Firefox", async () => {
  const prefix = await condaPrefix("firefox", ["firefox=157.0", "gtk3", "alsa-lib"]);
  const { url, result } = await serve();
  const profile = join(project.folder, "profile");
  mkdirSync(profile);
  // Whatever it would fetch by itself goes to the test's server, and nowhere else.
  const settings = {
    type: 1,
    http: "127.0.0.1",
    ssl: "127.0.0.1",
    http_port: Number(new URL(url).port),
    ssl_port: Number(new URL(url).port),
    failover_direct: false,
  };
  const lines = Object.entries(settings).map(
    ([name, value]) => `user_pref("network.proxy.${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, "user.js"), lines.join("\n"));
  const args = ["--headless", "--no-remote", "--profile", profile, `${url}/plain.html?library=${LIBRARY}`];
  const firefox = start({ env: { LD_LIBRARY_PATH: join(prefix, "lib") } }, join(prefix, "bin/firefox"), ...args);
  expect(await firefox.during(result).finally(firefox.stop)).toEqual(THREADED);
}, 600_000);
