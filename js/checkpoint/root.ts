// Finds the folder that a path, a URL or a model's page on a hub stands for.
import { TensorlaneError } from "#tensorlane";
import type { ModelFile } from "../source.js";
import type { SourceOptions } from "../types.js";
import { at } from "../values.js";
import { Folder } from "./folder.js";

/** A hub has a model's page at one address, and its files under another. */
function candidatesFor(location: string): string[] {
  const [, origin, path = "", query = ""] = /^(https?:\/\/[^/?#]+)([^?#]*?)\/?([?#].*)?$/is.exec(location) ?? [];
  if (!origin || path.includes("/resolve/")) return [location];
  const browsed = path.replace(/^((?:\/[^/]+){1,2})\/tree\//, "$1/resolve/");
  const files = origin + (browsed === path ? `${path}/resolve/main` : browsed) + query;
  return /\/\/(huggingface|hf)\.co$/i.test(origin) ? [files] : [location, files];
}

interface Root {
  folder: Folder;
  config: ModelFile | undefined;
  modules: ModelFile | undefined;
}

export async function findRoot(location: string, options: SourceOptions): Promise<Root> {
  const folders = candidatesFor(location).map((candidate) => new Folder(candidate, options));
  for (const folder of folders) {
    const [config, modules] = await Promise.all([folder.find("config.json"), folder.find("modules.json")]);
    if (config ?? modules) return { folder, config, modules };
  }
  // This throws why there is no such file, unless the server gives a page for it.
  const page = await at(folders, 0).read("config.json");
  throw new TensorlaneError(
    "fetch-failed",
    `${page.name} is an HTML page. Check that the URL leads to the model's folder`,
  );
}
