// Finds a file that a model names, in the model's own folder. The name is the model's text, so it is not trusted.
import { platform } from "#platform";
import { quoted, TensorlaneError } from "../errors.js";
import { kindOf } from "../util/values.js";
import type { ModelSource } from "../types.js";
import { reading } from "./source.js";

/** Where a model's file came from. */
export interface Origin {
  source: ModelSource;
  /** The URL that answered, if the request was redirected. */
  finalUrl: string | undefined;
}

/**
 * Matches a name that some system or server would take out of the folder: one that starts at a root, goes up, or has a
 * backslash, a drive, a scheme, an escape that may be decoded twice, or a character that ends a string.
 */
const MAY_LEAVE = /^$|^\/|(^|\/)\.[. ]|[\\:\p{Cc}\p{Cs}]|%[\da-f]{2}/iu;

function refuse(name: string): TensorlaneError {
  const problem = `The model keeps weights in ${quoted(name)}, which is not a plain file within the model's folder`;
  return new TensorlaneError(
    "invalid-model",
    `${problem}. If you trust it, pass the file in the option "externalData"`,
  );
}

/** The query stays, since it may hold a token that each file needs. Some stores escape the slashes between folders. */
function sibling(model: URL, parts: readonly string[]): string {
  const url = new URL(model);
  const [folder = "/", slash = "/"] = /^.*(\/|%2F)/i.exec(url.pathname) ?? [];
  url.pathname = folder + parts.map(encodeURIComponent).join(slash);
  url.hash = "";
  return url.href;
}

/**
 * A redirect within an origin may lead to the model's true folder. Others often lead to a store that names its files by
 * their digests, and a caller's `fetch` might take its credentials to another origin.
 */
function foldersOf(location: string, finalUrl: string | undefined, hasOwnFetch: boolean): URL[] {
  const asked =
    /^[\w+.-]+:\/\//.test(location) || platform.name === "node" ? new URL(location) : platform.resolve(location);
  if (!finalUrl) return [asked];
  const final = new URL(finalUrl);
  if (final.origin !== asked.origin) return hasOwnFetch ? [asked] : [asked, final];
  return /\.onnx$/i.test(final.pathname) ? [final, asked] : [asked, final];
}

/** Gives the path or the URL of a model that lies in a folder. */
export function locationOf({ source }: Origin): string | undefined {
  const kind = kindOf(source);
  const location =
    kind === "Response" ? (source as Response).url : ["String", "URL"].includes(kind) && (source as URL).toString();
  return location && !/^(data|blob):/i.test(location) ? location : undefined;
}

/** Gives the paths or URLs to try for a name, in order. */
export async function findBeside(name: string, origin: Origin, hasOwnFetch: boolean): Promise<string[]> {
  const location = locationOf(origin) ?? "";
  const parts = name.split("/").filter((part) => part !== ".");
  if (MAY_LEAVE.test(name) || parts.length === 0 || parts.includes("")) throw refuse(name);
  const local = platform.findBeside?.(location, parts);
  if (!local) return foldersOf(location, origin.finalUrl, hasOwnFetch).map((folder) => sibling(folder, parts));
  const path = await reading(quoted(name), local);
  if (path === undefined) throw refuse(name);
  return [path];
}
