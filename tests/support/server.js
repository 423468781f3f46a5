// Serves the built package, the tests and the corpus to a browser on this computer.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ENTRIES } from "../../scripts/lib/entries.js";
import { corpusFolder } from "./corpus.js";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const FOLDERS = {
  "/dist/": inRepository("dist"),
  "/tests/": inRepository("tests"),
  "/node_modules/@litertjs/": inRepository("node_modules/@litertjs"),
  "/node_modules/@mediapipe/": inRepository("node_modules/@mediapipe"),
  "/node_modules/onnxruntime-web/": inRepository("node_modules/onnxruntime-web"),
  "/node_modules/flatbuffers/": inRepository("node_modules/flatbuffers"),
  "/corpus/": corpusFolder,
};

const IMPORTS = {
  ...Object.fromEntries(
    ENTRIES.map(({ subpath, suffix }) => [`tensorlane${subpath.slice(1)}`, `/dist/browser${suffix}.js`]),
  ),
  flatbuffers: "/node_modules/flatbuffers/mjs/flatbuffers.js",
  "@litertjs/core": "/node_modules/@litertjs/core/dist/index.js",
  "@litertjs/wasm-utils": "/node_modules/@litertjs/wasm-utils/dist/index.js",
};

// The empty icon keeps the browser from asking for one.
const BLANK_PAGE = `<!doctype html>
<title>Tensorlane tests</title>
<link rel="icon" href="data:," />
<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>
<body></body>`;

const MEDIA_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

async function readServedFile(folders, path) {
  const prefix = Object.keys(folders).find((prefix) => path.startsWith(prefix));
  // The URL parser has removed every "..", and the path is not decoded, so it cannot leave its folder.
  return prefix && readFile(join(folders[prefix], path.slice(prefix.length))).catch(() => undefined);
}

function send(response, path, body) {
  response.writeHead(200, {
    "Content-Type": MEDIA_TYPES[path === "/" ? ".html" : extname(path)] ?? "application/octet-stream",
    "Content-Length": Buffer.byteLength(body),
  });
  response.end(body);
}

/**
 * Starts a server on a free loopback port. Its root is a blank page that can `import("tensorlane")`; it also serves
 * `/dist`, `/tests`, `/corpus` and the packages that tests load from `/node_modules`. Anything else is a 404.
 *
 * @param {object} [options]
 * @param {boolean} [options.isolated] Whether its pages are cross-origin isolated, as threads require. True by default.
 * @param {Record<string, string | Uint8Array | import("node:http").RequestListener>} [options.routes]
 *   By path, a body (typed by the path's extension) or a handler. Routes come before files, and are looked up for
 *   each request, so a test may change the object later.
 * @param {Record<string, string>} [options.folders] More folders to serve, by the path that each is under.
 * @returns {Promise<{ url: string, requests: string[], close(): Promise<void> }>}
 *   `url` has no trailing slash. `requests` lists the paths asked for so far, by workers too.
 */
export async function startServer({ isolated = true, routes = {}, folders = {} } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    requests.push(path);
    if (isolated) {
      response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
      response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
    }
    const found = routes[path] ?? (path === "/" ? BLANK_PAGE : await readServedFile({ ...FOLDERS, ...folders }, path));
    if (typeof found === "function") found(request, response);
    else if (found === undefined) response.writeHead(404, { "Content-Type": "text/plain" }).end("Not found");
    else send(response, path, found);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
