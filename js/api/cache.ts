import { loadRecorder } from "#recorder";
import { DEVICES } from "../devices/index.js";
import { TensorlaneError } from "../errors.js";
import type { Runner } from "../execution/runner.js";
import type { Build } from "../idl/types.js";
import { type CachedLoad, cachedLoadFor } from "../io/cache/load.js";
import { abandonOnAbort } from "../io/download.js";
import { Downloads } from "../io/downloads.js";
import { copyModel, type FileOrRecipe, type ReadOptions } from "../io/source.js";
import type { Version } from "../io/version.js";
import type {
  BuildOptions,
  LoadOptions,
  Model,
  ModelSource,
  Placement,
  Runtime,
  RuntimeMetrics,
  RuntimeOptions,
} from "../types.js";
import { abortable } from "../util/abort.js";
import type { Rules } from "../util/rules.js";
import { ASYNC_DISPOSE, describeValue, joinBytes, kindOf } from "../util/values.js";
import { loadChecker } from "../wasm/checker.js";
import { DataReader, type DataTrace } from "./cached-data.js";
import { Sources, staleVersion, type Validity } from "./cached-file.js";
import { fetchModel, namingModel, NeedsData, openRunner } from "./load.js";
import { LoadedModel } from "./model.js";
import { BUILD_RULES, checkOptions, copyOptions, LOAD_RULES, RUNTIME_RULES } from "./options.js";

/** What must hold for a source to lead to the same model again. */
interface Link {
  validity: Validity;
  data: DataTrace | undefined;
}

/** A compiled model, which never runs itself, so that its forks start afresh. */
interface Entry {
  key: string;
  runner: Promise<Runner>;
  bytes: number;
  /** The other keys that lead to the entry, from the URLs, files and Blobs that it came from. */
  aliases: Map<string, Link>;
  /** A reference count: one if the entry is in the cache, and one for each load that has yet to fork it. */
  holders: number;
  isCounted: boolean;
  hasFallenBack: boolean;
}

const MOST_ALIASES = 16;

/** Frees what a runtime holds if a program drops it. The entries' promises no longer refer to it once they have settled. */
const dropped = new FinalizationRegistry<Map<string, Entry>>((entries) => {
  for (const entry of entries.values()) release(entry);
});

function release(entry: Entry): void {
  if (--entry.holders === 0) entry.runner.then((runner) => runner.dispose()).catch(() => undefined);
}

class Cache implements Runtime {
  readonly #defaults: LoadOptions;
  readonly #maxModels: number;
  readonly #maxBytes: number;
  /**
   * The entries by key, with the least recently used first. Those that are still compiling do not count towards the
   * budgets.
   */
  readonly #entries = new Map<string, Entry>();
  readonly #sources = new Sources();
  /** Simultaneous loads share their downloads, and so must share what the option `cache` knows of those. */
  readonly #cachedLoads = new Map<string, CachedLoad>();
  readonly #recordings = new Downloads<Uint8Array>();
  readonly #metrics: RuntimeMetrics = { hits: 0, misses: 0, evictions: 0, entries: 0, bytes: 0, fallbacks: 0 };
  /** How often the cache has been cleared. A load that began before that is not kept. */
  #epoch = 0;
  #isDisposed = false;

  constructor({ maxModels = 32, maxBytes = 64 * 2 ** 20, ...defaults }: RuntimeOptions) {
    this.#defaults = defaults;
    this.#maxModels = maxModels;
    this.#maxBytes = maxBytes;
    dropped.register(this, this.#entries);
  }

  async load(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
    const all = this.#accept("load", options, LOAD_RULES);
    // A URL object may change before it is fetched.
    const fixed = kindOf(source) === "URL" ? (source as URL).href : source;
    const loading = abandonOnAbort(fixed, options.signal, this.#loadWithCache(fixed, all));
    return abortable(loading, options.signal, (model) => model.dispose());
  }

  async build(key: string, build: Build, options: BuildOptions = {}): Promise<Model> {
    const all = this.#accept("build", options, BUILD_RULES);
    if (typeof key !== "string")
      throw new TensorlaneError("invalid-option", `build: the key must be a string, not ${describeValue(key)}`);
    return abortable(this.#build(key, build, all), options.signal, (model) => model.dispose());
  }

  metrics(): RuntimeMetrics {
    return { ...this.#metrics };
  }

  clear(): void {
    this.#epoch++;
    for (const entry of this.#entries.values()) this.#remove(entry);
  }

  dispose(): Promise<void> {
    this.#isDisposed = true;
    this.clear();
    return Promise.resolve();
  }

  [ASYNC_DISPOSE](): Promise<void> {
    return this.dispose();
  }

  /** Gives the options with the runtime's own filled in. */
  #accept<Options extends BuildOptions>(caller: string, options: Options, rules: Rules<Options>): LoadOptions {
    if (this.#isDisposed) throw new TensorlaneError("disposed", `${caller}: the runtime has been disposed of`);
    checkOptions(caller, options, rules);
    options.signal?.throwIfAborted();
    return copyOptions({
      ...this.#defaults,
      ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)),
    });
  }

  /** Makes a key of the options that affect compiling. */
  #targetOf({
    backend = "auto",
    device,
    threads = "auto",
    worker = false,
    webnn,
    gpu,
    shapes = {},
  }: LoadOptions): string {
    const replaced = Object.entries(shapes).map((entry) => JSON.stringify(entry));
    return [
      backend,
      device,
      threads,
      worker,
      this.#sources.numberOf(webnn?.ml),
      this.#sources.numberOf(gpu),
      ...replaced.sort(),
    ].join();
  }

  async #build(name: string, build: Build, options: LoadOptions): Promise<Model> {
    const epoch = this.#epoch;
    const key = `built ${this.#targetOf(options)} ${name}`;
    const known = this.#entries.get(key);
    const reused = known && (await this.#reuse(known, options));
    if (reused) return reused;

    const bytes = await this.#recordings.join(`${epoch} ${key}`, { signal: options.signal }, async () => {
      const [{ recordGraph }, checker] = await Promise.all([loadRecorder(), loadChecker()]);
      // The parts may be the caller's own arrays, and compiling goes on after an abort has handed those back.
      return recordGraph(build, checker).then(joinBytes, (error: unknown) => {
        this.#metrics.misses++;
        throw error;
      });
    });
    return this.#obtain(key, epoch, options, () => ({ bytes }));
  }

  async #loadWithCache(source: ModelSource, options: LoadOptions): Promise<Model> {
    const own = cachedLoadFor(source, options);
    if (!own) return this.#load(source, options);
    const key = `${own.key} ${this.#sources.numberOf(options.fetch)}`;
    const fileCache = this.#cachedLoads.get(key) ?? own;
    this.#cachedLoads.set(key, fileCache);
    return fileCache.run(() =>
      this.#load(source, { ...options, fileCache }).finally(() => this.#cachedLoads.delete(key)),
    );
  }

  async #load(source: ModelSource, options: LoadOptions & ReadOptions): Promise<Model> {
    const epoch = this.#epoch;
    const build = this.#targetOf(options);
    // What a location held before a clear() says nothing of what it holds after. Nor has a load without `cache` stored it.
    const alias = await this.#sources.aliasOf(source, options, `${build} ${epoch} ${String(options.cache)}`);
    const read = (known?: Version) => this.#sources.read(source, alias, options, known, fetchModel);
    const reader = new DataReader(this.#sources, `data ${epoch}`, options);
    const link = (entry: Entry, validity: Validity | undefined, data?: DataTrace) => {
      if (alias && epoch === this.#epoch) this.#link(alias, entry, validity && { validity, data });
      return entry;
    };

    const known = alias && [...this.#entries.values()].find(({ aliases }) => aliases.has(alias));
    const earlier = known ? known.aliases.get(alias) : undefined;
    const stale = staleVersion(earlier?.validity);
    const answer = stale ? await read(stale) : undefined;
    const isSame = (!answer || answer.isUnchanged) && (!earlier?.data || (await reader.confirms(earlier.data, source)));
    // The entry may have been evicted while the server was asked.
    if (known && isSame && this.#entries.get(known.key) === known) {
      const entry = answer ? link(known, answer.validity, earlier?.data) : known;
      const reused = await this.#reuse(entry, options).catch((error: unknown) => {
        if (!(error instanceof NeedsData)) throw error;
      });
      if (reused) return reused;
    }

    const file = answer && !answer.isUnchanged ? answer : await read();
    // An abort hands the bytes back to the caller, but compiling goes on, and must see those that were hashed.
    const hashed = () => (options.signal && !alias ? { ...file, bytes: copyModel(file.bytes) } : file);
    try {
      return await this.#obtain(`${file.digest} ${build}`, epoch, options, hashed, (entry) =>
        link(entry, file.validity),
      );
    } catch (error) {
      // Only the core can tell that a model has external data, and it may be in the worker.
      if (!(error instanceof NeedsData)) throw error;
      const { files, digest, trace } = await reader.fetch(namingModel(source, file, error.names));
      const whole = () => ({ ...hashed(), external: files });
      return this.#obtain(`${file.digest} ${digest} ${build}`, epoch, options, whole, (entry) =>
        link(entry, trace && file.validity, trace),
      );
    }
  }

  /** Makes the alias lead to this entry and no other, for as long as it is valid. */
  #link(alias: string, entry: Entry, link: Link | undefined): void {
    for (const { aliases } of this.#entries.values()) aliases.delete(alias);
    if (link && entry.aliases.size < MOST_ALIASES) entry.aliases.set(alias, link);
  }

  /** Forks the key's entry, which is compiled from `read()` if need be. */
  async #obtain(
    key: string,
    epoch: number,
    options: LoadOptions,
    read: () => FileOrRecipe,
    link = (entry: Entry) => entry,
  ): Promise<Model> {
    for (;;) {
      const found = this.#entries.get(key);
      if (!found) break;
      const model = await this.#reuse(link(found), options);
      if (model) return model;
    }
    options.signal?.throwIfAborted();
    const file = read();
    // Other callers may come to share this work, so one caller's abort must not stop it.
    const runner = openRunner(file, { ...options, signal: undefined });
    const size = (file.external ?? []).reduce((sum, { length }) => sum + length, file.bytes.length);
    return this.#fork(link(this.#miss(key, size, runner, epoch)), options);
  }

  /** Forks an entry. If the entry has broken down, this drops it and gives nothing. */
  async #reuse(entry: Entry, options: LoadOptions): Promise<Model | undefined> {
    this.#entries.delete(entry.key);
    this.#entries.set(entry.key, entry);
    entry.holders++;
    try {
      if (await (await entry.runner).isSound()) {
        this.#metrics.hits++;
        return await this.#fork(entry, options);
      }
      this.#remove(entry);
      return undefined;
    } finally {
      release(entry);
    }
  }

  #miss(key: string, bytes: number, runner: Promise<Runner>, epoch: number): Entry {
    this.#metrics.misses++;
    const entry = {
      key,
      runner,
      bytes,
      aliases: new Map<string, Link>(),
      holders: 1,
      isCounted: false,
      hasFallenBack: false,
    };
    this.#entries.set(key, entry);
    runner.then(
      () => {
        if (epoch === this.#epoch && bytes <= this.#maxBytes && this.#maxModels > 0) this.#admit(entry);
        else this.#remove(entry);
      },
      (error: unknown) => {
        // The load goes on under another key, and is counted there.
        if (error instanceof NeedsData) this.#metrics.misses--;
        this.#remove(entry);
      },
    );
    return entry;
  }

  #admit(entry: Entry): void {
    entry.isCounted = true;
    this.#metrics.entries++;
    this.#metrics.bytes += entry.bytes;
    for (const other of this.#entries.values()) {
      if (this.#metrics.entries <= this.#maxModels && this.#metrics.bytes <= this.#maxBytes) break;
      if (other === entry || !other.isCounted) continue;
      this.#metrics.evictions++;
      this.#remove(other);
    }
  }

  #remove(entry: Entry): void {
    if (this.#entries.get(entry.key) !== entry) return;
    this.#entries.delete(entry.key);
    this.#metrics.entries -= Number(entry.isCounted);
    this.#metrics.bytes -= entry.isCounted ? entry.bytes : 0;
    release(entry);
  }

  async #fork(entry: Entry, options: LoadOptions): Promise<Model> {
    const { concurrency, maxQueue } = options;
    // Browsers have `navigator.gpu` even on a machine with no GPU, so its being unavailable is no fault.
    const faults = DEVICES.filter((kind) => !kind.absence(options)).flatMap(({ name }) =>
      ["unsupported", "failed", "mismatch", ...(name === "webnn" ? ["unavailable"] : [])].map(
        (cause) => `${name}-${cause}`,
      ),
    );
    const observe = ({ backend, reasons }: Placement) => {
      if (entry.hasFallenBack || backend !== "wasm" || !reasons.some(({ code }) => faults.includes(code))) return;
      entry.hasFallenBack = true;
      this.#metrics.fallbacks++;
    };
    entry.holders++;
    try {
      const runner = await (await entry.runner).fork();
      observe(runner.placement);
      return new LoadedModel(runner, { concurrency, maxQueue, observe });
    } finally {
      release(entry);
    }
  }
}

/**
 * Creates a cache of compiled models, for a program that loads the same ones again and again. The options are the
 * defaults for its loads.
 */
export function createRuntime(options: RuntimeOptions = {}): Runtime {
  checkOptions("createRuntime", options, RUNTIME_RULES);
  return new Cache(options);
}
