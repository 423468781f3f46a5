// The added tokens, which are matched in a text before it is split into words: the special tokens, and those that were
// added after training. Several files may name them, and this module follows the order in which transformers reads
// those files.
import { quoted } from "../../../errors.js";
import { kindOf } from "../../../util/values.js";
import type { Folder } from "../../shared/checkpoint/folder.js";
import { unsupported } from "../../shared/errors.js";
import { Settings } from "../settings.js";
import type { Kind } from "./kinds.js";
import type { TokenModel } from "./models/model.js";

export interface AddedToken {
  content: string;
  /** Whether the token is matched in the normalized text, rather than in the original. */
  normalized: boolean;
  lstrip: boolean;
  rstrip: boolean;
}

/** The files that name added tokens, besides tokenizer.json. */
export interface AddedFiles {
  config: Settings;
  /** The contents of special_tokens_map.json and added_tokens.json. */
  map: Settings;
  added: Settings;
}

/** Special tokens that have no id yet get one in this order. */
const ROLES = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"].map((role) => `${role}_token`);

const listsAll = (config: Settings) => config.has("added_tokens_decoder");

export async function readAddedFiles(folder: Folder, config: Settings): Promise<AddedFiles> {
  const older = async (name: string) => (listsAll(config) ? new Settings(name, {}) : Settings.find(folder, name));
  const [map, added] = await Promise.all([older("special_tokens_map.json"), older("added_tokens.json")]);
  return { config, map, added };
}

/** Reads a token, which a file gives as a string or as an object. */
function readToken(given: unknown, isSpecial: boolean): AddedToken {
  const token = new Settings("An added token", typeof given === "string" ? { content: given } : given);
  const content = token.string("content");
  if (token.flag("single_word", false))
    throw unsupported(`The added token ${quoted(content)} is a single_word, which is not supported`);
  const normalized = token.flag("normalized", !isSpecial && !token.flag("special", false));
  return { content, normalized, lstrip: token.flag("lstrip", false), rstrip: token.flag("rstrip", false) };
}

/**
 * Reads the special tokens that the files name. `extras` have no role, and `older` are those under that list's former
 * name.
 */
function readSpecials({ config, map }: AddedFiles) {
  const [EXTRA, OLDER] = ["extra_special_tokens", "additional_special_tokens"];
  const isRenamed = Object.hasOwn(config.all, OLDER) && !config.isSet(EXTRA);
  const given = [isRenamed ? (config.all[OLDER] ?? []) : config.all[EXTRA], map.all[EXTRA]];
  const isToken = (value: unknown) => value === null || typeof value === "string" || kindOf(value) === "Object";
  const settings = Object.entries({ ...config.all, ...map.all });
  const lists = given.filter((each) => Array.isArray(each));
  return {
    named: Object.fromEntries([
      ...settings.filter(([key, value]) => key.endsWith("_token") && isToken(value)),
      ...given.flatMap((each) => (kindOf(each) === "Object" ? Object.entries(each as object) : [])),
    ]) as Record<string, unknown>,
    extras: lists.length > 0 ? (lists.flat() as unknown[]) : undefined,
    older: (map.all[OLDER] ?? config.all[OLDER]) as unknown[] | null | undefined,
  };
}

/** Gives the special tokens by the names of their settings. `saved` is tokenizer.json. */
export function readRoles(files: AddedFiles, kind: Kind, saved: Settings): Map<string, AddedToken> {
  const fallbacks = Object.fromEntries(ROLES.map((role) => [role, kind.roles[role]]));
  fallbacks.pad_token ??= saved.child("padding").all.pad_token;
  const roles = { ...fallbacks, ...readSpecials(files).named };
  if (kind.stripsMask && typeof roles.mask_token === "string")
    roles.mask_token = { content: roles.mask_token, lstrip: true };
  return new Map(Object.entries(roles).flatMap(([role, token]) => (token ? [[role, readToken(token, true)]] : [])));
}

/** Gives all the special tokens: those with a role, and then the others. */
export function listSpecials(files: AddedFiles, kind: Kind, saved: Settings): AddedToken[] {
  const { extras, older } = readSpecials(files);
  const others = (extras ?? older ?? kind.extras ?? []).map((token) => readToken(token, true));
  return [...readRoles(files, kind, saved).values(), ...others];
}

/** Gives the tokens that a file lists with an id, in the order of their ids. */
function readListed(files: AddedFiles, saved: Settings): AddedToken[] {
  const { named, extras = [] } = readSpecials(files);
  const specials = [...ROLES.map((role) => named[role]), ...extras].filter(Boolean);
  const contents = new Set(specials.map((token) => readToken(token, true).content));
  const byId: Record<string, unknown> = { ...files.config.child("added_tokens_decoder").all };
  for (const [content, id] of Object.entries(files.added.all))
    byId[String(id)] = { content, special: contents.has(content) };
  if (!listsAll(files.config))
    for (const token of saved.children("added_tokens")) byId[token.whole("id", 0)] = token.all;
  return Object.values(byId).map((token) => readToken(token, false));
}

/**
 * Gives each added token its id. Python ignores the ids in these files: a token has its id in the vocabulary, or else
 * the next free one.
 */
export function numberAdded(
  files: AddedFiles,
  kind: Kind,
  saved: Settings,
  model: TokenModel,
): (AddedToken & { id: number })[] {
  const tokens = new Map<string, AddedToken>();
  const own = kind.own ? [] : saved.list("added_tokens", []).map((token) => readToken(token, false));
  for (const token of [...own, ...readListed(files, saved)]) tokens.set(token.content, token);
  for (const token of listSpecials(files, kind, saved))
    if (!tokens.has(token.content)) tokens.set(token.content, token);
  tokens.delete("");
  let free = model.size;
  return Array.from(tokens.values(), (token) => {
    const id = model.ids.get(token.content) ?? free;
    free = Math.max(free, id + 1);
    return { ...token, id };
  });
}
