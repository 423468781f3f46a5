// Gives what tokenizer.json holds, as Python amends it, and makes the same of the older files.
import { type Folder, textOf } from "../../checkpoint/folder.js";
import { quoted } from "../../errors.js";
import { badModel, unsupported } from "../../sibling-errors.js";
import type { ModelFile } from "../../source.js";
import { linesOf } from "../../text.js";
import { Settings } from "../settings.js";
import { type AddedToken, AddedTokens } from "./added.js";
import type { Kind } from "./kinds.js";

type Part = Record<string, unknown> | null;

export interface Definition {
  normalizer: Part;
  pre_tokenizer: Part;
  model: Part;
  post_processor: Part;
  added_tokens?: AddedToken[];
}

const readLines = (file: ModelFile) => linesOf(textOf(file));

async function readOlder(folder: Folder, { vocabulary }: Kind, { roles }: AddedTokens): Promise<Definition> {
  const file = vocabulary && (await folder.find(vocabulary === "pieces" ? "vocab.txt" : "vocab.json"));
  if (!file) throw badModel(`The folder has no tokenizer.json${vocabulary ? ", nor a vocabulary" : ""}`);
  const marks = { cls: [roles.cls_token], sep: [roles.sep_token] };
  if (vocabulary === "pieces") {
    const vocab = Object.fromEntries(readLines(file).map((token, id) => [token, id]));
    return {
      normalizer: { type: "BertNormalizer", clean_text: true },
      pre_tokenizer: { type: "BertPreTokenizer" },
      model: { type: "WordPiece", vocab, unk_token: roles.unk_token, continuing_subword_prefix: "##" },
      post_processor: { type: "BertProcessing", ...marks },
    };
  }
  const merges = readLines(await folder.read("merges.txt")).filter((line) => line && !line.startsWith("#version"));
  return {
    normalizer: null,
    pre_tokenizer: { type: "ByteLevel" },
    model: { type: "BPE", vocab: Settings.of(file).all, merges },
    post_processor: { type: "RobertaProcessing", ...marks },
  };
}

/** A vocabulary is an object of numbers, or a list of tokens with their scores. */
function idIn(vocab: unknown, content: string): unknown {
  if (!Array.isArray(vocab)) return Object.getOwnPropertyDescriptor(vocab, content)?.value;
  const id = (vocab as unknown[][]).findIndex(([token]) => token === content);
  return id < 0 ? undefined : id;
}

/** The library takes the name of a template's special token for its spelling. */
function refuseAliases(processor: Part): void {
  for (const [name, { tokens }] of Object.entries<{ tokens?: unknown }>((processor?.special_tokens ?? {}) as never)) {
    if (String(tokens) !== name)
      throw unsupported(`The tokenizer's template has the alias ${quoted(name)}, which is not supported`);
  }
}

/** tokenizer_config.json has the last word, even by its defaults. It may throw anything for a malformed file. */
export async function defineTokenizer(folder: Folder, config: Settings, kind: Kind): Promise<Definition> {
  const [whole, added] = await Promise.all([folder.find("tokenizer.json"), AddedTokens.read(folder, config, kind)]);
  const definition = whole ? (Settings.of(whole).all as unknown as Definition) : await readOlder(folder, kind, added);
  const { normalizer, pre_tokenizer: splitter, model, post_processor: processor, added_tokens: own = [] } = definition;
  refuseAliases(processor);
  if (kind.vocabulary === "pieces" && normalizer?.type === "BertNormalizer") {
    normalizer.lowercase = config.flag("do_lower_case", true);
    normalizer.strip_accents = config.flag("strip_accents", normalizer.lowercase === true);
    normalizer.handle_chinese_chars = config.flag("tokenize_chinese_chars", true);
  }
  if (splitter?.type === "ByteLevel") splitter.add_prefix_space = config.flag("add_prefix_space", false);
  return { ...definition, added_tokens: added.joinedWith(own, (content) => idIn(model?.vocab, content)) };
}
