// The connection to Redis.
import { Redis } from "ioredis";

/**
 * Rejects if Redis cannot be reached now. In a later outage, commands wait until it is back.
 * @param {string} url
 */
export async function connect(url) {
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  /** @type {Error | undefined} */
  let cause;
  redis.on("error", (error) => (cause = error));
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    // The message leaves out the URL, which may hold a password.
    const { host, port } = redis.options;
    throw new Error(`Redis at ${host}:${port} cannot be used: ${(cause ?? error).message}`, { cause: error });
  }
}
