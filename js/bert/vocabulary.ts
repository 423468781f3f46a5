// Gives what tokenizer.json holds, also for the older folders that have only a vocabulary.
import { badModel, unsupported } from "../checkpoint/errors.js";
import { type Folder, textOf } from "../checkpoint/folder.js";
import type { ModelFile } from "../source.js";
import { Settings } from "./settings.js";

type Part = Record<string, unknown> | null;

export interface Definition {
  normalizer: Part;
  pre_tokenizer: Part;
  model: Part;
  post_processor: Part;
  added_tokens: object[];
}

type Vocabulary = Record<string, number>;
type Roles = Record<"unk" | "sep" | "pad" | "cls" | "mask", string>;

const BERT_ROLES: Roles = { unk: "[UNK]", sep: "[SEP]", pad: "[PAD]", cls: "[CLS]", mask: "[MASK]" };
const ROBERTA_ROLES: Roles = { unk: "<unk>", sep: "</s>", pad: "<pad>", cls: "<s>", mask: "<mask>" };

function linesOf(file: ModelFile): string[] {
  return textOf(file)
    .replace(/(\r\n?|\n)$/, "")
    .split(/\r\n?|\n/);
}

/** The special tokens, and those that were added after training. */
async function readAdded(folder: Folder, config: Settings, vocab: Vocabulary, defaults: Roles) {
  const [map, added] = await Promise.all([
    Settings.find(folder, "special_tokens_map.json"),
    Settings.find(folder, "added_tokens.json"),
  ]);
  const contentOf = (token: unknown) => String((Object(token) as { content?: unknown }).content ?? token);
  const roles = { ...defaults };
  for (const role of Object.keys(roles) as (keyof Roles)[])
    roles[role] = contentOf(map.all[`${role}_token`] ?? config.all[`${role}_token`] ?? roles[role]);
  const others = [map, config].flatMap(({ all }) => all.additional_special_tokens ?? []).map(contentOf);

  const tokens = new Map<string, object>();
  const ids = new Map(Object.entries({ ...vocab, ...added.all }));
  for (const content of Object.keys(added.all)) tokens.set(content, { content, id: ids.get(content) });
  for (const content of [...Object.values(roles), ...others].filter((each) => ids.has(each))) {
    const lstrip = defaults === ROBERTA_ROLES && content === roles.mask;
    tokens.set(content, { content, id: ids.get(content), special: true, lstrip });
  }
  for (const [id, token] of Object.entries(config.child("added_tokens_decoder").all))
    tokens.set(contentOf(token), { ...(token as object), id: Number(id) });
  const missing = [roles.unk, roles.cls, roles.sep].find((content) => !tokens.has(content));
  if (missing !== undefined) throw badModel(`The vocabulary lacks the token ${JSON.stringify(missing)}`);
  return { marks: { cls: [roles.cls], sep: [roles.sep] }, unk_token: roles.unk, added_tokens: [...tokens.values()] };
}

async function defineWordPiece(file: ModelFile, folder: Folder, config: Settings): Promise<Definition> {
  const vocab = Object.fromEntries(linesOf(file).map((token, id) => [token, id]));
  const { marks, unk_token, added_tokens } = await readAdded(folder, config, vocab, BERT_ROLES);
  return {
    normalizer: { type: "BertNormalizer", clean_text: true, handle_chinese_chars: true, lowercase: true },
    pre_tokenizer: { type: "BertPreTokenizer" },
    model: { type: "WordPiece", vocab, unk_token, continuing_subword_prefix: "##" },
    post_processor: { type: "BertProcessing", ...marks },
    added_tokens,
  };
}

async function defineBytePairs(file: ModelFile, folder: Folder, config: Settings): Promise<Definition> {
  const vocab = Settings.of(file).all as Vocabulary;
  const merges = linesOf(await folder.read("merges.txt")).filter((line) => line && !line.startsWith("#version"));
  const { marks, added_tokens } = await readAdded(folder, config, vocab, ROBERTA_ROLES);
  return {
    normalizer: null,
    pre_tokenizer: { type: "ByteLevel" },
    model: { type: "BPE", vocab, merges },
    post_processor: { type: "RobertaProcessing", ...marks },
    added_tokens,
  };
}

async function readDefinition(folder: Folder, config: Settings): Promise<Definition> {
  const whole = await folder.find("tokenizer.json");
  if (whole) return Settings.of(whole).all as unknown as Definition;
  // The other classes that read these files cut text in ways of their own.
  const kind = config.string("tokenizer_class", "BertTokenizer");
  if (!/^(Bert|DistilBert|Electra|Roberta)Tokenizer(Fast)?$/.test(kind))
    throw unsupported(
      `The tokenizer ${JSON.stringify(kind)} is supported only through a tokenizer.json, which the folder lacks`,
    );
  const pieces = await folder.find("vocab.txt");
  if (pieces) return defineWordPiece(pieces, folder, config);
  const pairs = await folder.find("vocab.json");
  if (pairs) return defineBytePairs(pairs, folder, config);
  throw badModel("The folder has no tokenizer. It needs tokenizer.json, vocab.txt, or vocab.json and merges.txt");
}

/** As in Python, tokenizer_config.json has the last word. */
export async function defineTokenizer(folder: Folder, config: Settings): Promise<Definition> {
  const definition = await readDefinition(folder, config);
  const override = (part: Part, type: string, names: Record<string, string>) => {
    for (const [key, name] of Object.entries(names))
      if (part?.type === type && config.has(key)) part[name] = config.flag(key, false);
  };
  override(definition.normalizer, "BertNormalizer", {
    do_lower_case: "lowercase",
    strip_accents: "strip_accents",
    tokenize_chinese_chars: "handle_chinese_chars",
  });
  override(definition.pre_tokenizer, "ByteLevel", { add_prefix_space: "add_prefix_space" });
  return definition;
}
