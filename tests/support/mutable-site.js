// A site whose files and faults a test changes between loads, and which counts the bytes of the bodies that it sends.
import { createHash, randomUUID } from "node:crypto";
import { withServer } from "./faulty-server.js";

export const digestOf = (bytes) => createHash("sha256").update(bytes).digest("hex");

/** Repeats no block of 4 MiB, and is still the model, since a reader ignores what follows a TFLite file. */
export function padded(model, mebibytes) {
  const filler = Uint32Array.from({ length: mebibytes * 2 ** 18 }, (_, index) => index);
  return Buffer.concat([model, new Uint8Array(filler.buffer)]);
}

/** Gives a route as Hugging Face has them: to a store, under a signature that is new each time. */
export const signedRedirect = (path) => (_request, response) =>
  response.writeHead(302, { Location: `${path}?Signature=SECRET${randomUUID()}`, "Cache-Control": "no-store" }).end();

class Site {
  /** By path, with or without its query: bytes or a handler. */
  files;
  /** Gives the headers for a file. */
  headers = (bytes) => ({ ETag: `"${digestOf(bytes)}"` });
  /** May give a handler that answers a request instead. */
  fault = () => undefined;
  absent = (_request, response) => response.writeHead(404).end();
  url;
  #sent = 0;
  #requests = [];

  constructor(files) {
    this.files = files;
  }

  /** Gives what `work` gave, with the requests that it made and the bytes of files that it was sent. */
  async watch(work) {
    [this.#sent, this.#requests] = [0, []];
    return { result: await work(), sent: this.#sent, requests: this.#requests };
  }

  /** Makes every request fail as it does without a network. */
  disconnect() {
    this.fault = () => (request) => request.socket.resetAndDestroy();
  }

  answer = (request, response) => {
    const { method, url, headers } = request;
    this.#requests.push(`${method} ${url.split("?")[0]}`);
    response.setHeader("Access-Control-Allow-Origin", "*");
    const found = this.fault(request) || (this.files[url] ?? this.files[url.split("?")[0]] ?? this.absent);
    if (typeof found === "function") return found(request, response);
    const isPart = headers.range === "bytes=0-0";
    const body = isPart ? found.subarray(0, 1) : found;
    response.writeHead(isPart ? 206 : 200, { "Content-Length": body.length, ...this.headers(found, request) });
    if (method === "GET") this.#sent += body.length;
    response.end(body);
  };
}

export function withSite(files, use) {
  const site = new Site(files);
  return withServer(site.answer, (url) => use(Object.assign(site, { url })));
}
