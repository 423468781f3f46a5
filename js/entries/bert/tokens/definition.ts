// Reads a tokenizer's files, and gives the steps that Python makes of them.
import { quoted } from "../../../errors.js";
import { linesOf } from "../../../util/text.js";
import { type Folder, textOf } from "../../shared/checkpoint/folder.js";
import { badModel, unsupported } from "../../shared/errors.js";
import { choose, Settings } from "../settings.js";
import { type AddedFiles, listSpecials, numberAdded, readAddedFiles, readRoles } from "./added.js";
import { type Kind, readKind } from "./kinds.js";
import { bytePairs } from "./models/byte-pairs.js";
import { unigram } from "./models/unigram.js";
import { wordLevel, wordPiece } from "./models/word-piece.js";
import { readTrims, type Trim } from "./offsets.js";
import type { Steps } from "./pipeline.js";
import { readTemplate, type Template } from "./template.js";

export interface Definition extends Steps {
  template: Template;
  trims: Trim[];
  /** The spellings of the special tokens. */
  specials: string[];
  givesTypes: boolean;
  /** Whether a text that is too long is truncated at its start. */
  keepsEnd: boolean;
  maxTokens: number;
  /**
   * If there is a chat template, sentence-transformers rewrites each text with it, unless the folder is an embedder.
   */
  hasChatTemplate: boolean;
}

const MODELS = new Map(
  Object.entries({ WordPiece: wordPiece, BPE: bytePairs, Unigram: unigram, WordLevel: wordLevel }),
);

/** Each of these settings makes Python run other code, read other files, or replace a step. */
const REFUSED = [
  ...["auto_map", "fast_tokenizer_files", "fix_mistral_regex", "gguf_file", "init_inputs", "split_special_tokens"],
  ...["merges", "vocab", "post_processor", "tokenizer_padding", "tokenizer_truncation"],
];

/** Early versions of tokenizer.json did not name the model's type, so it is inferred. */
function typeOf(model: Settings): string {
  if (model.has("type")) return model.string("type");
  if (!model.has("vocab")) throw badModel(`The tokenizer is not valid: ${model.name} has no vocabulary`);
  if (Array.isArray(model.all.vocab)) return "Unigram";
  if (model.has("merges")) return "BPE";
  return model.has("continuing_subword_prefix") ? "WordPiece" : "WordLevel";
}

/** The lookbehind keeps the time linear. */
const withoutEndSpace = (line: string) => line.replace(/(?<!\p{White_Space})\p{White_Space}+$/u, "");

/** Reads a vocabulary from the older files, into the form that tokenizer.json would have. */
async function readOlder(folder: Folder, { own }: Kind): Promise<Settings> {
  const names = { WordPiece: ["vocab.txt"], BPE: ["vocab.json", "merges.txt"], Unigram: [] }[own?.model ?? "Unigram"];
  const files = await Promise.all(names.map((name) => folder.find(name)));
  const [vocabulary, merges] = files;
  if (!vocabulary || files.includes(undefined))
    throw badModel(`The folder has no tokenizer.json${names.length > 0 ? `, nor ${names.join(" and ")}` : ""}`);
  const lines = linesOf(textOf(merges ?? vocabulary));
  const model = merges
    ? { vocab: Settings.of(vocabulary).all, merges: lines.filter((line) => line && !line.startsWith("#version")) }
    : { vocab: Object.fromEntries(lines.map((line, id) => [withoutEndSpace(line), id])) };
  return new Settings(vocabulary.name, { model: { type: own?.model, ...model } });
}

/** Gives tokenizer.json with the steps that the tokenizer's class would replace. */
function rebuild(files: AddedFiles, kind: Kind, saved: Settings): Settings {
  if (!kind.own) return saved;
  const model = saved.child("model");
  const type = typeOf(model);
  if (type !== kind.own.model)
    throw unsupported(`${saved.name} has a ${quoted(type)} model, but its class is one for ${quoted(kind.own.model)}`);
  const steps = kind.own.steps(files.config, saved, readRoles(files, kind, saved).get("unk_token")?.content ?? "");
  const { vocab, merges } = model.all;
  return new Settings(saved.name, { ...steps, model: { type, vocab, merges, ...steps.model } });
}

async function readConfig(folder: Folder, model: Settings): Promise<[AddedFiles, Kind]> {
  const config = await Settings.find(folder, "tokenizer_config.json");
  const kind = readKind(config, model);
  config.refuse(...REFUSED);
  return [await readAddedFiles(folder, config), kind];
}

/** `network` is config.json. For a malformed file, this may throw any kind of error. */
export async function defineTokenizer(folder: Folder, network: Settings): Promise<Definition> {
  const [[files, kind], file] = await Promise.all([readConfig(folder, network), folder.find("tokenizer.json")]);
  const { config } = files;
  const saved = file ? Settings.of(file) : await readOlder(folder, kind);
  // With padding on the left, Python's positions depend on the longest text in the batch.
  if (config.string("padding_side", saved.child("padding").string("direction", "right")).toLowerCase() === "left")
    throw unsupported(`${config.name}: the padding_side "left" is not supported. Set it to "right"`);
  const steps = rebuild(files, kind, saved);
  const model = choose(MODELS, typeOf(steps.child("model")), "model", steps)(steps.child("model"));
  const added = numberAdded(files, kind, saved, model);
  const roles = readRoles(files, kind, saved);
  const idOf = (role: string) => {
    const token = added.find(({ content }) => content === roles.get(role)?.content);
    if (!token) throw badModel(`${config.name} has no ${quoted(role)}`);
    return token.id;
  };
  const side = config.string("truncation_side", saved.child("truncation").string("direction", "right"));
  return {
    normalizer: steps.child("normalizer"),
    preTokenizer: steps.child("pre_tokenizer"),
    model,
    added,
    template: kind.own?.template(idOf) ?? readTemplate(saved.child("post_processor")),
    trims: kind.own ? (kind.own.trims?.(config) ?? []) : readTrims(saved.child("post_processor")),
    specials: listSpecials(files, kind, saved).map(({ content }) => content),
    givesTypes: kind.givesTypes,
    keepsEnd: side.toLowerCase() === "left",
    maxTokens: config.whole("model_max_length", 1, config.whole("max_len", 1, Infinity)),
    hasChatTemplate: config.isSet("chat_template"),
  };
}
