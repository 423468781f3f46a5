// Classifies images over HTTP until it is told to stop: node server.js model.tflite
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { readOptions } from "./options.js";
import { startPool } from "./pool.js";
import { createRoutes } from "./routes.js";

/** A client that stops sending must not keep its place in the queue. */
const TIMEOUTS = { requestTimeout: 30_000, connectionsCheckingInterval: 1000 };

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once, as usual. */
function stopSignal() {
  return new Promise((resolve) => {
    const stop = () => resolve(process.off("SIGINT", stop).off("SIGTERM", stop));
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

/**
 * @param {import("./pool.js").Pool} pool
 * @param {import("./options.js").Options} options
 */
async function serve(pool, options) {
  const answer = createRoutes(pool, options);
  /** @type {Set<import("node:http").ServerResponse>} */
  const inFlight = new Set();

  /** @type {import("node:http").RequestListener} */
  async function listener(request, response) {
    inFlight.add(response);
    response.on("close", () => inFlight.delete(response));
    const { status, body, headers } = await answer(request, response);
    if (!server.listening) response.setHeader("connection", "close");
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(`${JSON.stringify(body)}\n`);
  }

  // With "checkContinue", a client that asks first is refused before it uploads anything.
  const server = createServer(TIMEOUTS, listener).on("checkContinue", listener);
  await once(server.listen(options.port, options.host), "listening");
  const stopping = stopSignal();
  const { address, family, port } = server.address();
  console.log(`Listening on http://${family === "IPv6" ? `[${address}]` : address}:${port}`);

  await stopping;
  server.close();
  console.log(`Stopping, with ${inFlight.size} request(s) in flight`);
  const deadline = performance.now() + 1000 * options.grace;
  while (inFlight.size > 0 && performance.now() < deadline) await sleep(20);
  const abandoned = inFlight.size;
  server.closeAllConnections();
  if (abandoned > 0) throw new Error(`${abandoned} request(s) did not finish within ${options.grace} s`);
}

try {
  const options = readOptions();
  const pool = await startPool(options);
  await serve(pool, options).finally(pool.destroy);
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
