// Serves a user's folder on loopback, cross-origin isolated, with the model at /negate.tflite.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { NEGATE } from "../support/tflite.js";

export const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** `result` is what a page posts to /result. `observe` gets each path before it is answered. */
export async function host(folder, headers = {}, observe = () => {}) {
  let deliver;
  const result = new Promise((resolve) => (deliver = resolve));
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    observe(pathname);
    if (pathname === "/result") deliver(await json(request));
    const body = pathname === "/negate.tflite" ? NEGATE : await readFile(join(folder, pathname)).catch(() => undefined);
    const type = TYPES[extname(pathname)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { ...ISOLATION, ...headers, "Content-Type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, result, close };
}

/** For a program that must be told its port. */
export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return String(port);
}

/** What fixtures/pages/trial.js gives where there are threads. */
export const THREADED = [
  { last: -4, threads: 2 },
  { last: -4, threads: 2 },
];
