// Runs a prepared model in Node, or on WebNN in a page. Both give what `measure` does.
import { createReadStream, readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { loadModel } from "tensorlane";
import { startServer } from "../../support/server.js";
import { measure } from "./judge.js";

export async function tryInNode({ path, answers }, backend) {
  return measure(await loadModel(path, { backend, threads: 1 }), JSON.parse(readFileSync(answers, "utf8")));
}

/** A model that WebNN cannot take runs on wasm. Each result also has the `reasons` for what stayed there. */
export async function tryOnWebnn({ path, answers }, browser) {
  const routes = { "/answers": (_request, response) => createReadStream(answers).pipe(response) };
  const server = await startServer({ routes, folders: { "/model/": dirname(path) } });
  const page = await browser.open(server.url);
  try {
    return await page.evaluate(
      async (url) => {
        const { loadModel } = await import("tensorlane");
        const { measure } = await import("/tests/onnx/models/judge.js");
        const { preferDevice } = await import("/tests/support/prefer-device.js");
        const model = await preferDevice("webnn", (options) => loadModel(url, { ...options, threads: 1 }));
        const results = await measure(model, await (await fetch("/answers")).json());
        return results.map((result) => ({ ...result, reasons: model.reasons }));
      },
      `/model/${basename(path)}`,
    );
  } finally {
    await Promise.all([page.close(), server.close()]);
  }
}
