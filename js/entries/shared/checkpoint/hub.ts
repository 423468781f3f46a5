// The URLs of a hub such as Hugging Face, which has a model's page at one URL and its files under another.
import type { ModelFile } from "../../../io/source.js";

/** A pull request's revision has slashes, and a repository may itself be named "resolve". */
const REVISION = /\/resolve\/(?!resolve\/)(refs\/(pr|convert)\/)?[^/]+/;

export function isOnHub(path: string): boolean {
  return REVISION.test(path);
}

export function atCommit(path: string, commit: string): string {
  return path.replace(REVISION, () => `/resolve/${encodeURIComponent(commit)}`);
}

/** Hugging Face also has the commit in the address to which it redirects. */
export function commitOf(file: ModelFile | undefined): string | undefined {
  const { headers, url = "" } = file?.response ?? {};
  return headers?.get("X-Repo-Commit") ?? /\/resolve-cache\/[^?]*?\/([\da-f]{40})\//.exec(url)?.[1];
}

/** Lists the folders that a location may stand for: itself, and the folder of its files if it is a model's page. */
export function candidatesFor(location: string): string[] {
  const [, origin, path = "", query = ""] = /^(https?:\/\/[^/?#]+)([^?#]*?)\/?([?#].*)?$/is.exec(location) ?? [];
  if (!origin || path.includes("/resolve/")) return [location];
  const browsed = path.replace(/^((?:\/[^/]+){1,2})\/tree\//, "$1/resolve/");
  const files = origin + (browsed === path ? `${path}/resolve/main` : browsed) + query;
  return /\/\/(huggingface|hf)\.co$/i.test(origin) ? [files] : [location, files];
}

/** Whether a location could be a model's name on a hub, as well as a relative path or URL. */
export function isModelName(location: string): boolean {
  return /^\w[\w.-]*\/\w[\w.-]*$/.test(location);
}

/** Gives the URL of a named model's files. Hugging Face's own clients also take a mirror's address from `HF_ENDPOINT`. */
export function filesOfModel(name: string): string {
  const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
  const mirror = process?.env?.HF_ENDPOINT ?? "";
  return `${mirror.replace(/\/$/, "") || "https://huggingface.co"}/${name}/resolve/main`;
}
