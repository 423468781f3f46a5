// The tokens that are found in a text before it is cut: the special ones, and those that were added after training.
import type { Folder } from "../../checkpoint/folder.js";
import { quoted } from "../../errors.js";
import { unsupported } from "../../sibling-errors.js";
import { Settings } from "../settings.js";
import type { Kind } from "./kinds.js";

export interface AddedToken {
  content: string;
  id: unknown;
  special?: boolean;
  lstrip?: boolean;
  single_word?: boolean;
}

const contentOf = (token: unknown) => String((Object(token) as { content?: unknown }).content ?? token);

/** Several files may name them. */
export class AddedTokens {
  /** The special ones, by their settings' names. */
  readonly roles: Record<string, string>;
  readonly #specials: string[];
  readonly #listed: AddedToken[];

  private constructor(kind: Kind, config: Settings, map: Settings, added: Settings) {
    const settings = Object.entries({ ...kind.roles, ...config.all, ...map.all });
    const named = settings.filter(([key, token]) => /^(?!add_).*_token$/.test(key) && token);
    this.roles = Object.fromEntries(named.map(([key, token]) => [key, contentOf(token)]));
    const others = [map, config].flatMap(({ all }) => all.additional_special_tokens ?? []).map(contentOf);
    this.#specials = [...Object.values(this.roles), ...others];
    this.#listed = [
      ...Object.entries(added.all).map(([content, id]) => ({ content, id, special: this.#specials.includes(content) })),
      ...Object.entries(config.child("added_tokens_decoder").all).map(([id, token]) => ({
        ...(token as object),
        content: contentOf(token),
        id: Number(id),
      })),
    ];
  }

  static async read(folder: Folder, config: Settings, kind: Kind): Promise<AddedTokens> {
    if (config.flag("split_special_tokens", false))
      throw unsupported(`${config.name}: split_special_tokens is not supported`);
    const older = async (name: string) =>
      config.has("added_tokens_decoder") ? new Settings(name, {}) : Settings.find(folder, name);
    const files = await Promise.all([older("special_tokens_map.json"), older("added_tokens.json")]);
    return new AddedTokens(kind, config, ...files);
  }

  /** `own` are those of tokenizer.json. A special token that none lists takes its number from the vocabulary. */
  joinedWith(own: readonly AddedToken[], idOf: (content: string) => unknown): AddedToken[] {
    const tokens = new Map([...own, ...this.#listed].map((token) => [token.content, token]));
    for (const content of this.#specials.filter((each) => !tokens.has(each))) {
      const id = idOf(content);
      if (id !== undefined) tokens.set(content, { content, id, special: true, lstrip: content === "<mask>" });
    }
    const whole = [...tokens.values()].find((token) => token.single_word);
    if (whole) throw unsupported(`The added token ${quoted(whole.content)} is a single_word, which is not supported`);
    return [...tokens.values()];
  }
}
