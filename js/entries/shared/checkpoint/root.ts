// Finds the folder that a path, a URL, or a model's name or page on a hub stands for.
import { TensorlaneError } from "#tensorlane";
import { quoted } from "../../../errors.js";
import type { ModelFile, ReadOptions } from "../../../io/source.js";
import type { SourceOptions } from "../../../types.js";
import { publicPart } from "../../../util/redact.js";
import { internals } from "../internals.js";
import { Folder, type Outcome } from "./folder.js";
import { candidatesFor, commitOf, filesOfModel, isModelName } from "./hub.js";

export interface Root {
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

async function findRoot(location: string, options: ReadOptions): Promise<Root> {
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

/** Puts an explanation before an error's message. The reason of an abort stays as it is. */
function explained(error: unknown, explanation: string, { signal }: ReadOptions): unknown {
  if (signal?.aborted || !(error instanceof TensorlaneError)) return error;
  return new TensorlaneError(error.code, `${explanation}. ${error.message}`, { cause: error.cause });
}

/** Reads a name as a relative path or URL. Gives nothing if there is certainly no such folder. */
async function findNearby(name: string, options: ReadOptions): Promise<Root | undefined> {
  // A folder on disk counts even if it lacks a model's files. A server shows only its files.
  if (internals().isPath(name)) {
    const { answer } = await new Folder(name, options).ask("");
    return answer?.isNotFound ? undefined : findRoot(name, options);
  }
  const [folder, config, modules] = await visit(name, options);
  const isFound = Boolean(config.file ?? modules.file);
  try {
    const root = { folder, config: await folder.settle(config), modules: await folder.settle(modules) };
    return isFound ? root : undefined;
  } catch (error) {
    const doubt = `It is not clear whether ${quoted(name)} is a folder beside this page or a model on the hub`;
    throw isFound
      ? error
      : explained(error, `${doubt}. For the hub's, pass ${publicPart(filesOfModel(name))}`, options);
  }
}

/**
 * Finds a model's folder, and has `read` load the model from it. A bare `org/name` is the hub's model only if there is
 * certainly no such folder, since a failing server must not lead to another maker's model. The hub's files are cached
 * under their own URL, so that all the pages of a site share them.
 */
export async function withRoot<T extends object>(
  location: string,
  options: SourceOptions,
  read: (root: Root) => Promise<T>,
): Promise<T> {
  if (!isModelName(location))
    return internals().withCache(location, options, async (cached) => read(await findRoot(location, cached)));
  const nearby = await internals().withCache(location, options, async (cached) => {
    const root = await findNearby(location, cached);
    return root && read(root);
  });
  if (nearby) return nearby;
  const files = filesOfModel(location);
  return internals().withCache(files, options, async (cached) => {
    const root = await findRoot(files, cached).catch((error: unknown) => {
      const place = internals().isPath(location) ? "in the current folder" : "beside this page";
      throw explained(
        error,
        `${quoted(location)} is no folder ${place}, and the hub did not give such a model`,
        cached,
      );
    });
    return read(root);
  });
}
