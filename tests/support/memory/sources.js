// Offers a file in each of the ways that a model can be loaded from.
import { once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";

/** Serves the file at "/sized", "/unsized" and "/gzip". The length of the last is that of the compressed bytes. */
async function serve(path) {
  const packed = Buffer.concat(
    await createReadStream(path)
      .pipe(createGzip({ level: 1 }))
      .toArray(),
  );
  const server = createServer(({ url }, response) => {
    response.setHeader("Access-Control-Allow-Origin", "*");
    if (url === "/gzip") {
      response.writeHead(200, { "Content-Encoding": "gzip", "Content-Length": packed.length }).end(packed);
      return;
    }
    if (url === "/sized") response.setHeader("Content-Length", statSync(path).size);
    pipeline(createReadStream(path), response).catch(() => undefined);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

export const SOURCES = ["a path", "a URL", "a URL without a length", "a compressed URL", "a Response", "a Blob"];

/** Gives `{ size, sources, close }`. For each of the SOURCES, `sources` has the first two arguments of `loadDense`. */
export async function offer(chunks) {
  const folder = await mkdtemp(join(tmpdir(), "tensorlane-memory-"));
  const path = join(folder, "model.tflite");
  await writeFile(path, chunks);
  const server = await serve(path);
  const origin = `http://127.0.0.1:${server.address().port}`;
  const ways = [
    ...[path, `${origin}/sized`, `${origin}/unsized`, `${origin}/gzip`].map((location) => [location, "location"]),
    [`${origin}/sized`, "response"],
    [path, "blob"],
  ];
  return {
    size: statSync(path).size,
    sources: Object.fromEntries(SOURCES.map((name, index) => [name, ways[index]])),
    async close() {
      server.close().closeAllConnections();
      await rm(folder, { recursive: true });
    },
  };
}
