// The option `cache`. It decides for each file of a load whether the stored copy serves, and stores the files of a load that succeeds.
import { platform, storeFor } from "#platform";
import type { TensorlaneError } from "../../errors.js";
import type { Store } from "../../platform/types.js";
import type { InspectOptions } from "../../types.js";
import { kindOf } from "../../util/values.js";
import { Intake } from "../body.js";
import { download, type Downloaded, holdsItsFile } from "../download.js";
import { isPage } from "../file-kind.js";
import { isTransient } from "../retries.js";
import type { FileCache, ReadOptions } from "../source.js";
import { confirms } from "../version.js";
import { ask, describe, isCurrent, isWhole } from "./revalidate.js";
import { BLOCK_BYTES, BlockWriter, type Entry, type Index, sha256, StoredModel } from "./stored.js";

const absolute = (location: string) => (platform.name === "browser" ? platform.resolve(location).href : location);

/** Gives nothing if a block is missing or damaged. */
async function readStored(model: StoredModel, { blocks = [], size = 0 }: Entry, name: string, options: ReadOptions) {
  const intake = new Intake(name, options.sink);
  intake.start(size);
  const buffer = new Uint8Array(Math.min(size, BLOCK_BYTES));
  for (const digest of blocks) {
    const block = await model.readBlock(digest, buffer);
    options.signal?.throwIfAborted();
    if (!block) return undefined;
    await intake.write(options.sink ? block : new Uint8Array(block));
    options.onProgress?.({ loaded: intake.loaded, total: size });
  }
  return intake.take();
}

/**
 * The files of one load. They are all as the server has them, or else all as the index has them, so that two revisions are
 * never mixed.
 */
export class CachedLoad implements FileCache {
  /** Whether a stored file has been served because the server gave no answer. It is then not asked again. */
  isOffline = false;
  /** It is the same for loads that have one place in one store. */
  readonly key: string;
  readonly #store: Store;
  readonly #names: string[][];
  #model: Promise<StoredModel | undefined> | undefined;
  /** The files that this load has read. One that the store did not take has no entry. */
  readonly #found: Index = {};
  /** Whether any of them is not as the index has it. */
  #differs = false;

  /** `names` has the URL of each source that the caller gave, and then the name that it was given under, if any. */
  constructor(cache: true | string, names: string[][]) {
    this.#store = storeFor(cache);
    this.#names = names;
    this.key = JSON.stringify([cache, names]);
  }

  /** Runs the load, and stores its files if it succeeds. */
  async run<T>(load: () => Promise<T>): Promise<T> {
    try {
      const result = await load();
      await this.#save();
      return result;
    } catch (error) {
      // Files that are no model are dropped, if they can be fetched again. After any other failure, another load may be
      // writing the same blocks.
      const model = (error as TensorlaneError | undefined)?.code === "invalid-model" && (await this.#model);
      if (model) await model.save(this.#differs || this.isOffline ? model.index : {});
      throw error;
    }
  }

  async download(location: string, name: string, options: ReadOptions): Promise<Downloaded> {
    const model = !holdsItsFile(location) && (await (this.#model ??= this.#open().catch(() => undefined)));
    if (!model) return download(location, name, options);
    const { storeAs = absolute(location), commit, known } = options;
    const key = await sha256(storeAs);
    // A name may be absent at one URL and then found at another.
    const entry = this.#found[key]?.blocks ? this.#found[key] : model.index[key];
    const isPinned = !!commit && commit === entry?.commit;
    const answer = isPinned || this.isOffline ? undefined : await ask(location, options, entry);
    if (answer && known && confirms(answer, known))
      return { bytes: new Uint8Array(), response: answer, isUnchanged: true };

    const isUnconfirmed = !answer && !isPinned;
    if (entry && (answer ? await isCurrent(entry, answer) : isPinned || !this.#differs)) {
      const bytes = await readStored(model, entry, name, options);
      // Another file may have come in a new revision meanwhile.
      if (bytes && !(isUnconfirmed && this.#differs)) {
        this.isOffline ||= isUnconfirmed;
        this.#note(model, key, { ...entry, commit: (answer && commit) ?? entry.commit });
        if (!entry.blocks)
          throw Object.assign(new Error("the server did not have it when last asked"), { status: 404 });
        // Without an answer, nothing says how long the file stays current.
        return { bytes, response: answer ?? new Response(null, { headers: { "Cache-Control": "no-store" } }) };
      }
    }

    const writer = new BlockWriter(model, options.sink);
    // A browser's own cache may have an older version.
    const settings = { known: undefined, init: { cache: "no-cache" }, sink: options.sink && writer } as const;
    const file = await download(location, name, { ...options, ...settings }).catch((error: unknown) => {
      // The load succeeds after a refusal or a page only if it takes the file to be absent.
      if ("refusal" in Object(error) && !isTransient(error)) this.#note(model, key, { commit });
      throw error;
    });
    if (isPage(file)) this.#note(model, key, { commit });
    else {
      if (!options.sink) await writer.write(file.bytes);
      const found = { ...(await writer.finish()), ...(await describe(file.response, answer)), commit };
      this.#note(model, key, found, writer.isStored && isWhole(found, file.response, answer));
    }
    return file;
  }

  #note({ index }: StoredModel, key: string, found: Entry, isKept = true): void {
    const isSame = index[key] && JSON.stringify(index[key].blocks) === JSON.stringify(found.blocks);
    if (!isSame && this.isOffline) throw new Error("it has changed, and the server failed for another of the files");
    this.#differs ||= !isSame;
    // A file that is as before is in the store already.
    this.#found[key] = isKept || isSame ? found : undefined;
  }

  async #open(): Promise<StoredModel> {
    const lines = this.#names.map(([location = "", ...rest]) => [absolute(location), ...rest].join(" "));
    return StoredModel.open(this.#store, lines.join("\n"));
  }

  async #save(): Promise<void> {
    const model = await this.#model;
    if (!model) return;
    // A load need not read every file, so the others stay unless they may be of another revision.
    const index = this.#differs ? this.#found : { ...model.index, ...this.#found };
    if (this.#differs || JSON.stringify(index) !== JSON.stringify(model.index)) await model.save(index);
  }
}

/** Gives nothing if the options ask for no cache, or if the caller gave no location. */
export function cachedLoadFor(source: unknown, { cache, externalData = {} }: InspectOptions): CachedLoad | undefined {
  const given = [
    ...[source].flat().map((each) => [each]),
    ...Object.entries(externalData).map((each) => each.reverse()),
  ];
  const names = given.filter(([each]) => ["String", "URL"].includes(kindOf(each))).map((each) => each.map(String));
  return cache && names.length > 0 ? new CachedLoad(cache, names) : undefined;
}

/**
 * Gives `load` the options with which to read all the files of one model, in which `fileCache` takes the place of `cache`.
 * `source` may be an array of the model's files.
 */
export async function withCache<Options extends InspectOptions, T>(
  source: unknown,
  { cache, ...rest }: Options,
  load: (options: Omit<Options, "cache">) => Promise<T>,
): Promise<T> {
  const fileCache = cachedLoadFor(source, { ...rest, cache });
  return fileCache ? fileCache.run(() => load({ ...rest, fileCache })) : load(rest);
}
