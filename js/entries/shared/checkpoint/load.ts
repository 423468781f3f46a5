// Reads a checkpoint's weights, from one file or from its shards.
import { SOURCE_RULES } from "../../../api/options.js";
import { quoted } from "../../../errors.js";
import { headOf } from "../../../io/file-kind.js";
import type { ModelFile } from "../../../io/source.js";
import type { ModelSource, SourceOptions, Tensor } from "../../../types.js";
import { kindOf } from "../../../util/values.js";
import { badModel, checkOptions } from "../errors.js";
import { internals } from "../internals.js";
import { Folder, jsonOf, type Reading } from "./folder.js";
import { commitOf } from "./hub.js";
import { readSafetensors } from "./safetensors.js";
import { type Diversion, TensorSink } from "./tensor-sink.js";

export type Tensors = Map<string, Tensor>;

type Shard = (reading: Reading) => Promise<ModelFile>;

interface CheckpointOptions extends Pick<SourceOptions, "onProgress"> {
  /** Is called before each file of weights is read. */
  divert?: () => Diversion;
}

async function readShards(shards: readonly Shard[], { onProgress, divert }: CheckpointOptions): Promise<Tensors> {
  const all: Tensors = new Map();
  let before = 0;
  const report = ({ loaded }: { loaded: number }) => onProgress?.({ loaded: before + loaded });
  for (const shard of shards) {
    const sink = new TensorSink(divert?.());
    const file = await shard({ onProgress: onProgress && report, sink });
    before += file.isStreamed ? sink.size : file.bytes.length;
    for (const [name, tensor] of file.isStreamed ? sink.finish(file) : readSafetensors(file)) {
      if (all.has(name)) throw badModel(`${file.name} repeats the tensor ${quoted(name)} of an earlier shard`);
      all.set(name, tensor);
    }
  }
  return all;
}

async function readIndexed(index: ModelFile, folder: Folder, options: CheckpointOptions): Promise<Tensors> {
  const { weight_map: places } = Object(jsonOf(index)) as { weight_map?: Record<string, unknown> };
  const files = [...new Set(Object.values(places ?? {}))];
  if (!places || kindOf(places) !== "Object" || !files.every((file) => typeof file === "string"))
    throw badModel(`${index.name} is not an index of shards: it needs a "weight_map" from names to files`);
  const tensors = await readShards(
    files.map((file) => (reading) => folder.read(file, reading)),
    options,
  );
  const missing = Object.keys(places).find((name) => !tensors.has(name));
  if (missing === undefined) return tensors;
  throw badModel(`${index.name} lists the tensor ${quoted(missing)}, which none of its shards has`);
}

/** Reads the weights that Hugging Face's `save_pretrained` wrote into the folder. */
export async function readCheckpoint(folder: Folder, options: CheckpointOptions = {}): Promise<Tensors> {
  // If the wasm cannot start, no weights are worth downloading.
  await internals().loadChecker(folder.signal);
  const sink = new TensorSink(options.divert?.());
  const whole = await folder.find("model.safetensors", { onProgress: options.onProgress, sink });
  if (whole) return sink.finish(whole);
  const index = await folder.find("model.safetensors.index.json");
  if (index) return readIndexed(index, folder, options);
  throw badModel(
    "The folder has no model.safetensors, nor shards of it, or its server forbids them. Save other kinds of weights as safetensors",
  );
}

/** The length of a safetensors header can start as JSON does, but its last four bytes are zeros. */
function looksLikeJson(bytes: Uint8Array): boolean {
  return /^\W*\{/.test(headOf(bytes.subarray(0, 8))) && bytes.subarray(4, 8).some(Boolean);
}

async function read(source: ModelSource | readonly ModelSource[], options: SourceOptions): Promise<Tensors> {
  if (Array.isArray(source)) {
    const shardOf = (each: ModelSource): Shard => {
      return (reading) => internals().readSource(each, { ...options, ...reading });
    };
    return readShards(Array.from(source as ModelSource[], shardOf), options);
  }
  const file = await internals().readSource(source as ModelSource, options);
  if (!looksLikeJson(file.bytes)) return readSafetensors(file);
  if (typeof source !== "string" && kindOf(source) !== "URL")
    throw badModel(`${file.name} is JSON. Give an index of shards by its path or URL, or give the shards as an array`);
  return readIndexed(file, Folder.holding(source as string | URL, options).at(commitOf(file)), options);
}

/**
 * Gives the tensors of a safetensors file by name. For a sharded checkpoint, `source` is the path or URL of its
 * `.index.json`, or an array of its shards. If it is bytes, the tensors may share their memory.
 * @throws {TensorlaneError} if a file cannot be read or is malformed.
 */
export async function loadSafetensors(
  source: ModelSource | readonly ModelSource[],
  options: SourceOptions = {},
): Promise<Record<string, Tensor>> {
  checkOptions("loadSafetensors", options, SOURCE_RULES);
  options.signal?.throwIfAborted();
  return Object.fromEntries(await internals().withCache(source, options, (cached) => read(source, cached)));
}
