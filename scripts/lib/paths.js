// Where things are. This folder imports only Node's own modules, since it runs before `npm ci` has.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** The per-user cache, which all checkouts share. Anything in it can be deleted. */
export const cache = resolve(
  process.env.TENSORLANE_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tensorlane"),
);
