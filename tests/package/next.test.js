// The tarball in one Next.js application, which is told nothing about it: in a page and a route handler, with both bundlers.
import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { launchChromium } from "../support/browser.js";
import { createProject, executeWith, start } from "./consumer.js";
import { addHostPrograms, everythingWith } from "./everything.js";
import { freePort } from "./hosting.js";

const PACKAGES = ["next@16.5.3", "react@19.3.1", "react-dom@19.3.1"];

const project = createProject();
const inProject = (path) => join(project.folder, path);
const NEXT = inProject("node_modules/next/dist/bin/next");
const env = {
  NEXT_TELEMETRY_DISABLED: "1",
  NODE_OPTIONS: `--require ${JSON.stringify(inProject("offline.cjs"))}`,
  // Jest's value would reach Next.js otherwise.
  NODE_ENV: undefined,
  MODELS: inProject("public"),
  HOSTNAME: "127.0.0.1",
};

let browser;
beforeAll(async () => {
  project.installTarball("--ignore-scripts", ...PACKAGES);
  addHostPrograms(project.folder);
  cpSync(new URL("fixtures/next", import.meta.url), project.folder, { recursive: true });
  browser = await launchChromium();
}, 600_000);
afterAll(async () => {
  await browser?.close();
  project.remove();
});

/** Runs a server while `use` has its URL. */
async function withServer(args, use) {
  const port = await freePort();
  const server = start({ cwd: project.folder, env: { ...env, PORT: port } }, process.execPath, ...args);
  try {
    await server.printed(/Ready in/);
    return await use(`http://127.0.0.1:${port}`);
  } finally {
    await server.stop();
  }
}

const fromHandler = async (url) => (await fetch(`${url}/api`)).json();

async function fromPageAndHandler(url) {
  const handler = await fromHandler(url);
  // A development server compiles the page when it is first asked for.
  expect((await fetch(url)).status).toBe(200);
  const page = await browser.open(url);
  const text = await page.textContent("output", { timeout: 90_000 }).finally(() => page.close());
  return { page: JSON.parse(text), handler };
}

const EVERYTHING = everythingWith(2);

describe.each(["--turbopack", "--webpack"])("with %s", (bundler) => {
  test("the development server runs it", async () => {
    const outcome = await withServer([NEXT, "dev", bundler, "--hostname", env.HOSTNAME], fromPageAndHandler);
    expect(outcome).toEqual({ page: EVERYTHING, handler: EVERYTHING });
  }, 600_000);

  describe("a production build", () => {
    let log;
    beforeAll(() => {
      rmSync(inProject(".next"), { recursive: true, force: true });
      // The variable adds a copy of the files that Next.js finds a deployment to need, so that one build serves both tests.
      const settings = { cwd: project.folder, env: { ...env, NEXT_PRIVATE_STANDALONE: "1" } };
      const { stdout, stderr } = executeWith(settings, process.execPath, NEXT, "build", bundler);
      log = stdout + stderr;
    }, 600_000);

    test("gives no warning, and runs it", async () => {
      expect(log).not.toMatch(/warning|tensorlane\/dist/i);
      const outcome = await withServer([NEXT, "start", "--hostname", env.HOSTNAME], fromPageAndHandler);
      expect(outcome).toEqual({ page: EVERYTHING, handler: EVERYTHING });
    });

    test("runs it where it is deployed, without the folder that it was built from", async () => {
      renameSync(inProject("node_modules"), inProject("hidden"));
      try {
        expect(await withServer([".next/standalone/server.js"], fromHandler)).toEqual(EVERYTHING);
      } finally {
        renameSync(inProject("hidden"), inProject("node_modules"));
      }
    });
  });
});
