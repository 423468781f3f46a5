// A server on loopback whose every answer a test decides, and the faults that real ones have.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { elementwise, NEGATE, Op, writeModel } from "./tflite.js";

/** Two versions of a model's file, of one length, for which `firstOf` gives -1 and 1. */
export const [OLD, NEW] = [NEGATE, writeModel(elementwise(Op.RELU, ["x"]))].map((model) =>
  Buffer.concat([model], 1024),
);
export const firstOf = async (model) => (await model.run(Float32Array.of(1, 1, 1, 1))).y.data[0];
export const TAG = { ETag: '"1"' };

/**
 * Runs `use(url, requests)` while `answer(request, response, number)` serves. `number` counts the requests from 0, and
 * `requests` has `{ url, headers, time }` for each.
 */
export async function withServer(answer, use) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ url: request.url, headers: request.headers, time: Date.now() });
    answer(request, response, requests.length - 1);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await use(`http://127.0.0.1:${server.address().port}`, requests);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

/** Gives the nth request to the nth handler, and all later ones to the last. */
export function inTurn(...handlers) {
  return (request, response, number) => (handlers[number] ?? handlers.at(-1))(request, response);
}

export function status(code, headers = {}, body = "") {
  return (_request, response) => response.writeHead(code, headers).end(body);
}

export function reset(request) {
  request.socket.resetAndDestroy();
}

/**
 * Serves a file, and heeds `Range`. With `most`, it sends no more than so many bytes, and then stalls or breaks off. A
 * client drops what it has not yet read when the connection breaks, so the break waits for `received()`, or for a moment.
 */
export function file(bytes, headers = {}, { most = Infinity, stalls = false, heedsRange = true, received } = {}) {
  return (request, response) => {
    const start = Number((heedsRange && /^bytes=(\d+)-$/.exec(request.headers.range)?.[1]) || 0);
    const range = start > 0 && { "Content-Range": `bytes ${start}-${bytes.length - 1}/${bytes.length}` };
    response.writeHead(range ? 206 : 200, { "Content-Length": bytes.length - start, ...range, ...headers });
    if (start + most >= bytes.length) return response.end(bytes.subarray(start));
    const reading = received?.();
    const breakOff = () => (reading ?? sleep(100)).then(() => response.destroy());
    response.write(bytes.subarray(start, start + most), () => stalls || breakOff());
  };
}
