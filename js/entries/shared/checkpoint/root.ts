// Finds the folder that a path, a URL or a model's page on a hub stands for.
import type { ModelFile, ReadOptions } from "../../../io/source.js";
import { Folder, type Outcome } from "./folder.js";
import { candidatesFor, commitOf } from "./hub.js";

interface Root {
  folder: Folder;
  config: ModelFile | undefined;
  modules: ModelFile | undefined;
}

const commitIn = ({ file, answer }: Outcome) => commitOf(file) ?? answer?.commit;

/** Reads config.json and modules.json. A model's folder has at least one of them. */
async function visit(location: string, options: ReadOptions): Promise<[Folder, config: Outcome, modules: Outcome]> {
  const plain = new Folder(location, options);
  const probed = plain.probed();
  const [config, modules] = await Promise.all([plain.ask("config.json"), plain.ask("modules.json")]);
  const commit = commitIn(config) ?? commitIn(modules) ?? (config.file && (await plain.commitOf("config.json")));
  const folder = probed.at(commit);
  // A response that may be from another commit is requested again.
  const again = async (name: string, outcome: Outcome) =>
    commit && commitIn(outcome) !== commit && (outcome.file ?? outcome.answer?.isNotFound) ? folder.ask(name) : outcome;
  return [folder, ...(await Promise.all([again("config.json", config), again("modules.json", modules)]))];
}

export async function findRoot(location: string, options: ReadOptions): Promise<Root> {
  let failure: Extract<Outcome, { error: unknown }> | undefined;
  for (const candidate of candidatesFor(location)) {
    const [folder, config, modules] = await visit(candidate, options);
    // A server that gives the same answer under /resolve/ as at the plain URL is not a hub, so the first error says
    // more.
    if (!config.file && !modules.file && failure && failure.answer?.gist === config.answer?.gist) break;
    const root = { folder, config: await folder.settle(config), modules: await folder.settle(modules) };
    if (config.file || modules.file) return root;
    failure = config;
  }
  throw failure?.error;
}
