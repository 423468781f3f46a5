// Reads a sentence-transformers folder's list of modules, and the settings that they all share.
import { quoted } from "../../errors.js";
import type { ModelFile } from "../../io/source.js";
import { type Folder, jsonOf } from "../shared/checkpoint/folder.js";
import { badModel, unsupported } from "../shared/errors.js";
import { choose, Settings } from "./settings.js";
import type { Overrides } from "./tokens/tokenizer.js";

export interface Module {
  kind: string;
  folder: Folder;
}

/** A module after the encoder, with its config.json. */
export interface Stage extends Module {
  config: Settings;
}

export interface Assembly {
  /** A reranker's settings apply to its head, and an embedder's apply to its embeddings. */
  isReranker: boolean;
  /** The contents of config_sentence_transformers.json. */
  general: Settings;
  overrides: Overrides;
  stages: Stage[];
}

/** The task and the outputs that each type of model needs from its Transformer module. */
const TYPES = new Map([
  ["SentenceTransformer", { task: "feature-extraction", read: "last_hidden_state", output: "token_embeddings" }],
  ["CrossEncoder", { task: "sequence-classification", read: "logits", output: "scores" }],
]);

/**
 * `GENERAL` lists the settings of config_sentence_transformers.json up to this version, which ignores any other
 * setting.
 */
const KNOWN_VERSION = [6, 3] as const;
const GENERAL = [
  ...["model_type", "prompts", "default_prompt_name", "truncate_dim", "activation_fn"],
  ...["__version__", "requirements", "similarity_fn_name", "keep_in_fp32_modules"],
];

/** These settings pass arbitrary arguments to transformers. */
const PASSED_ON = [
  ...["model_args", "tokenizer_args", "config_args"],
  ...["model_kwargs", "processor_kwargs", "config_kwargs", "processing_kwargs"],
];
/** These settings change only how Python computes, or what its `encode_query` and `encode_document` give. */
const HARMLESS = ["backend", "unpad_inputs", "query_length", "document_length", "query_expansion"];

/** Lists the modules, starting with the encoder. Without modules.json, the encoder is the only one. */
export function listModules(file: ModelFile | undefined, folder: Folder): [Module, ...Module[]] {
  if (!file) return [{ kind: "Transformer", folder }];
  const list = jsonOf(file);
  if (!Array.isArray(list)) throw badModel(`${file.name} must hold a list`);
  const [first, ...rest] = list.map((item, index) => {
    const entry = new Settings(`Module ${index} of ${file.name}`, item);
    const type = entry.string("type");
    const kind = /^sentence_transformers\..*\b(\w+)$/.exec(type)?.[1] ?? "";
    if (![["Transformer"], ["Pooling"]][index]?.includes(kind) && (index < 2 || !["Dense", "Normalize"].includes(kind)))
      throw unsupported(
        `${entry.name}, ${quoted(type)}, is not supported there. After a Transformer and its Pooling come Dense and Normalize`,
      );
    entry.allowOnly("idx", "name", "path", "type", "kwargs");
    return { kind, folder: folder.child(entry.string("path", "")) };
  });
  if (!first) throw badModel(`${file.name} lists no module`);
  return [first, ...rest];
}

/** Early versions of sentence-transformers named this file after the model's family. */
async function readEncoderSettings(folder: Folder): Promise<Settings> {
  const read = (family: string) => Settings.find(folder, `sentence_${family}_config.json`);
  const isFilled = ({ all }: Settings) => Object.keys(all).length > 0;
  const usual = await read("bert");
  if (isFilled(usual)) return usual;
  return (await Promise.all(["roberta", "distilbert", "camembert", "xlm-roberta"].map(read))).find(isFilled) ?? usual;
}

async function readStage(module: Module): Promise<Stage> {
  const { kind, folder } = module;
  const isOptional = kind === "Normalize";
  const config = isOptional
    ? await Settings.find(folder, "config.json")
    : Settings.of(await folder.read("config.json"));
  return { ...module, config };
}

function checkEncoder(encoder: Settings, general: Settings): void {
  const { task, read, output } = choose(
    TYPES,
    general.string("model_type", "SentenceTransformer"),
    "model_type",
    general,
  );
  const followed = ["transformer_task", "modality_config", "module_output_name", "max_seq_length", "do_lower_case"];
  encoder.allowOnly(...followed, ...PASSED_ON, ...HARMLESS);
  encoder.refuse(...PASSED_ON);
  choose(
    new Map([[task, true]]),
    encoder.string("transformer_task", "feature-extraction"),
    "transformer_task",
    encoder,
  );
  encoder.expect("module_output_name", output);
  const modalities = encoder.child("modality_config");
  modalities.allowOnly("text");
  const text = modalities.child("text");
  text.allowOnly("method", "method_output_name");
  text.expect("method", "forward");
  text.expect("method_output_name", read);
}

function isFromLaterVersion(general: Settings): boolean {
  const [major = 0, minor = 0] = general
    .child("__version__")
    .string("sentence_transformers", "")
    .split(".")
    .map(Number);
  return major > KNOWN_VERSION[0] || (major === KNOWN_VERSION[0] && minor > KNOWN_VERSION[1]);
}

function readPrompt(general: Settings): string {
  if (!general.has("default_prompt_name")) return "";
  const [prompts, name] = [general.child("prompts"), general.string("default_prompt_name")];
  // An embedder always has these two prompts, which are empty by default.
  const isKnown = Object.hasOwn(prompts.all, name) || ["query", "document"].includes(name);
  return prompts.string(name, isKnown ? "" : undefined);
}

/** Reads the settings of a folder that has a modules.json. Without that file, Python reads none of these. */
export async function readAssembly(root: Folder, [{ folder }, ...rest]: [Module, ...Module[]]): Promise<Assembly> {
  const [general, encoder, ...stages] = await Promise.all([
    Settings.find(root, "config_sentence_transformers.json"),
    readEncoderSettings(folder),
    ...rest.map(readStage),
  ]);
  if (isFromLaterVersion(general)) general.allowOnly(...GENERAL);
  const isReranker = general.all.model_type === "CrossEncoder";
  if (isReranker && stages.length > 0)
    throw unsupported(`${general.name}: a CrossEncoder with modules after its Transformer is not supported`);
  checkEncoder(encoder, general);
  if (!isReranker && stages.length === 0) throw badModel("modules.json lists no Pooling after its Transformer");
  const overrides = {
    prompt: readPrompt(general),
    lowersCase: encoder.flag("do_lower_case", false),
    maxTokens: encoder.has("max_seq_length") ? encoder.whole("max_seq_length", 1) : undefined,
  };
  return { isReranker, general, overrides, stages };
}
