import { readFile } from "node:fs/promises";
import { expect, test } from "@jest/globals";
import { exportTosa } from "tensorlane/tosa";
import { launchChromium } from "../support/browser.js";
import { negateInPage, usePages } from "../support/pages.js";
import { NEGATE } from "../support/tflite.js";

const open = usePages(launchChromium);
const IN_NODE = [...(await exportTosa(NEGATE))];

async function exportInPage() {
  const { exportTosa } = await import("tensorlane/tosa");
  return exportTosa("negate.tflite").then(
    (bytes) => [...bytes],
    ({ code, message }) => ({ code, message }),
  );
}

test("a page that runs a model, and keeps the package's files, downloads none of the exporter", async () => {
  const { page, server } = await open();
  for (const worker of [false, true]) expect(await page.evaluate(negateInPage, { worker })).toMatchObject({ last: -4 });
  await page.evaluate(async () => Promise.all((await import("tensorlane")).assetUrls().map((url) => fetch(url))));
  expect(server.requests.filter((path) => /tosa/i.test(path))).toEqual([]);
  const bodies = server.requests.filter((path) => path.startsWith("/dist/"));
  expect(bodies).toContain("/dist/wasm/relaxed.wasm");
  for (const path of new Set(bodies))
    expect([path, (await readFile(new URL(`../..${path}`, import.meta.url))).includes("TOSA")]).toEqual([path, false]);
});

test("a page exports what Node does, with one download of the exporter and no other wasm", async () => {
  const { page, server } = await open({ isolated: false });
  expect(await Promise.all([page.evaluate(exportInPage), page.evaluate(exportInPage)])).toEqual([IN_NODE, IN_NODE]);
  expect(server.requests.filter((path) => path.endsWith(".wasm"))).toEqual(["/dist/wasm/tosa.wasm"]);
});

test("an exporter that does not load is named, and locateFile can say where it is", async () => {
  const routes = {
    "/dist/wasm/tosa.wasm": (_request, response) => response.writeHead(404).end(),
    "/moved/tosa.wasm": await readFile(new URL("../../dist/wasm/tosa.wasm", import.meta.url)),
  };
  const { page } = await open({ routes });
  const message = expect.stringMatching(/dist\/wasm\/tosa\.wasm.*404.*locateFile/);
  expect(await page.evaluate(exportInPage)).toEqual({ code: "backend-unavailable", message });
  await page.evaluate(async () => (await import("tensorlane")).configure({ locateFile: (name) => `/moved/${name}` }));
  expect(await page.evaluate(exportInPage)).toEqual(IN_NODE);
});
