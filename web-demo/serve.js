// Builds the demo and serves it to this computer, with the headers that threads need. PORT chooses the port.
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, sep } from "node:path";
import { buildDemo } from "./build.js";

const MEDIA_TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".jpg": "image/jpeg",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

const HEADERS = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Cache-Control": "no-cache",
};

/**
 * Lists the files of a folder by the paths of their URLs. Nothing else is served, so a request cannot name a file
 * outside the folder.
 * @param {string} folder
 */
function listFiles(folder) {
  const files = new Map([["/", join(folder, "index.html")]]);
  for (const name of readdirSync(folder, { recursive: true })) {
    if (statSync(join(folder, name)).isFile()) files.set(`/${name.replaceAll(sep, "/")}`, join(folder, name));
  }
  return files;
}

try {
  const files = listFiles(await buildDemo());
  const server = createServer(async (request, response) => {
    const file = files.get(request.url.split("?")[0]);
    const body = file && (await readFile(file).catch(() => undefined));
    if (!body) return response.writeHead(404, { ...HEADERS, "Content-Type": "text/plain" }).end("Not found");
    const type = MEDIA_TYPES[extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { ...HEADERS, "Content-Type": type, "Content-Length": body.length }).end(body);
  });
  await once(server.listen(Number(process.env.PORT || 8080), "127.0.0.1"), "listening");
  console.log(`The demo is at http://127.0.0.1:${server.address().port}/`);
} catch (error) {
  console.error(`error: ${error.message}${error.code === "EADDRINUSE" ? ". Set PORT to another port." : ""}`);
  process.exitCode = 1;
}
