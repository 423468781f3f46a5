// Answers requests, and refuses those that are too large or too many.
import { TensorlaneError } from "tensorlane";

/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {import("node:http").ServerResponse} Response */
/** @typedef {{ status: number, body: object, headers?: Record<string, string> }} Reply */

/** The HTTP status of each error that is the client's fault. */
const STATUSES = { "invalid-input": 400, "limit-exceeded": 413 };

/** @type {(status: number, code: string, message: string, headers?: Reply["headers"]) => Reply} */
const refusal = (status, code, message, headers) => ({ status, body: { error: { code, message } }, headers });

/**
 * @param {unknown} error
 * @returns {Reply}
 */
function replyToError(error) {
  if (error instanceof TensorlaneError && error.code in STATUSES) {
    return refusal(STATUSES[error.code], error.code, error.message);
  }
  console.error(error);
  return refusal(500, "internal", "The image could not be classified");
}

/**
 * Reads a request's body. Anything past the limit is read and dropped, since closing the socket could cost the client
 * its reply.
 * @param {Request} request
 * @param {Response} response
 * @param {number} limit in bytes
 * @returns {Promise<Buffer>}
 */
function readBody(request, response, limit) {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(new TensorlaneError("limit-exceeded", `The body has more than ${limit} bytes`));
    if (Number(request.headers["content-length"]) > limit) return refuse();
    if (request.headers.expect) response.writeContinue();

    const chunks = [];
    let length = 0;
    request.on("data", (chunk) => {
      length += chunk.length;
      if (length <= limit) return chunks.push(chunk);
      chunks.length = 0;
      refuse();
    });
    request.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    request.on("error", () => reject(new TensorlaneError("invalid-input", "The body is cut off")));
  });
}

/**
 * @param {import("./pool.js").Pool} pool
 * @param {import("./options.js").Options} options
 * @returns {(request: Request, response: Response) => Promise<Reply>} which never rejects
 */
export function createRoutes(pool, { workers, queue, maxBody }) {
  const capacity = workers + queue;
  let pending = 0;

  /** @type {(request: Request, response: Response) => Promise<Reply>} */
  async function classify(request, response) {
    // A request takes its place in the queue before its body is read. Piscina's own maxQueue would refuse it only once
    // it is in memory.
    if (pending >= capacity) return refusal(503, "busy", "The queue is full", { "retry-after": "1" });
    pending++;
    const connection = new AbortController();
    response.on("close", () => connection.abort(new TensorlaneError("invalid-input", "The client has left")));
    try {
      const image = await readBody(request, response, maxBody);
      return { status: 200, body: { classes: await pool.classify(image, connection.signal) } };
    } catch (error) {
      return replyToError(error);
    } finally {
      pending--;
    }
  }

  const routes = new Map([
    ["/classify", { method: "POST", answer: classify }],
    ["/health", { method: "GET", answer: () => ({ status: 200, body: { pending, capacity } }) }],
  ]);
  return async (request, response) => {
    const route = routes.get(request.url.split("?")[0]);
    if (!route) return refusal(404, "not-found", "The routes are POST /classify and GET /health");
    if (request.method !== route.method) {
      return refusal(405, "wrong-method", `Use ${route.method}`, { allow: route.method });
    }
    return route.answer(request, response);
  };
}
