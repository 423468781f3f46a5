// Python's tokenizer classes. A class that is named after a model builds its own steps from the settings in
// tokenizer_config.json, and takes little but the vocabulary from tokenizer.json. The general class uses that file as
// it is.
import { choose, type Settings } from "../settings.js";
import type { Trim } from "./offsets.js";
import { bertTemplate, robertaTemplate, type Template } from "./template.js";

/** A class's own steps, in the form of tokenizer.json. The model lacks its type and vocabulary. */
export interface Rebuilt {
  normalizer?: unknown;
  pre_tokenizer: object;
  model?: object;
}

export interface Kind {
  /** The class's default special tokens: `roles` by the names of their settings, and `extras` that have no name. */
  roles: Readonly<Record<string, unknown>>;
  extras?: string[];
  /** Whether a mask token that is given as a plain string absorbs the white space before it. */
  stripsMask?: boolean;
  /** Whether the class gives token type ids, which say which text of a pair a token is from. */
  givesTypes: boolean;
  /** The steps that the class builds itself. The general class has none. */
  own?: {
    model: "WordPiece" | "BPE" | "Unigram";
    /** `saved` is tokenizer.json, and `unknown` is the token for what the vocabulary cannot spell. */
    steps: (config: Settings, saved: Settings, unknown: string) => Rebuilt;
    template: (idOf: (role: string) => number) => Template;
    trims?: (config: Settings) => Trim[];
  };
}

const wordPieceSteps = (config: Settings, _: Settings, unknown: string): Rebuilt => ({
  normalizer: {
    type: "BertNormalizer",
    lowercase: config.flag("do_lower_case", true),
    strip_accents: config.flag("strip_accents", config.flag("do_lower_case", true)),
    handle_chinese_chars: config.flag("tokenize_chinese_chars", true),
  },
  pre_tokenizer: { type: "BertPreTokenizer" },
  model: { unk_token: unknown },
});

const BERT: Kind = {
  roles: { unk_token: "[UNK]", sep_token: "[SEP]", pad_token: "[PAD]", cls_token: "[CLS]", mask_token: "[MASK]" },
  givesTypes: true,
  own: {
    model: "WordPiece",
    steps: wordPieceSteps,
    template: (idOf) => bertTemplate(idOf("cls_token"), idOf("sep_token")),
  },
};

const ROLES = {
  bos_token: "<s>",
  eos_token: "</s>",
  unk_token: "<unk>",
  sep_token: "</s>",
  pad_token: "<pad>",
  cls_token: "<s>",
  mask_token: "<mask>",
};

const ROBERTA: Kind = {
  roles: ROLES,
  givesTypes: false,
  own: {
    model: "BPE",
    steps: (config) => ({
      pre_tokenizer: { type: "ByteLevel", add_prefix_space: config.flag("add_prefix_space", false) },
    }),
    template: (idOf) => robertaTemplate(idOf("cls_token"), idOf("sep_token")),
    trims: (config) =>
      config.flag("trim_offsets", true) ? [{ hasPrefixSpace: config.flag("add_prefix_space", false) }] : [],
  },
};

const MPNET: Kind = {
  roles: { ...ROLES, unk_token: "[UNK]" },
  stripsMask: true,
  givesTypes: false,
  own: {
    model: "WordPiece",
    steps: wordPieceSteps,
    template: (idOf) => robertaTemplate(idOf("cls_token"), idOf("sep_token")),
    trims: () => [{ hasPrefixSpace: false }],
  },
};

/** Describes a SentencePiece class, which keeps only the precompiled character map of the saved normalizers. */
function sentencePiece(findUnknown: (model: Settings, unknown: string) => number): Kind {
  const steps = (config: Settings, saved: Settings, unknown: string) => {
    const normalizer = saved.child("normalizer");
    const marks = { type: "Metaspace", replacement: "▁", add_prefix_space: config.flag("add_prefix_space", true) };
    return {
      normalizer: [normalizer, ...normalizer.children("normalizers")].find(({ all }) => all.type === "Precompiled")
        ?.all,
      pre_tokenizer: { type: "Sequence", pretokenizers: [{ type: "WhitespaceSplit" }, marks] },
      model: { unk_id: findUnknown(saved.child("model"), unknown) },
    };
  };
  return {
    roles: ROLES,
    givesTypes: false,
    own: { model: "Unigram", steps, template: (idOf) => robertaTemplate(idOf("bos_token"), idOf("eos_token")) },
  };
}

const CAMEMBERT: Kind = {
  ...sentencePiece((model, unknown) => {
    const tokens = (model.list("vocab") as unknown[][]).map(([token]) => token);
    return Math.max(tokens.indexOf(unknown), 0);
  }),
  extras: ["<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"],
  stripsMask: true,
};

const GENERAL: Kind = { roles: {}, givesTypes: false };

/** These are the supported classes. The others tokenize with code of their own. */
const KINDS = new Map<string, Kind>([
  ["BertTokenizer", BERT],
  ["ElectraTokenizer", BERT],
  ["DistilBertTokenizer", { ...BERT, givesTypes: false }],
  ["RobertaTokenizer", ROBERTA],
  ["MPNetTokenizer", MPNET],
  ["XLMRobertaTokenizer", sentencePiece(() => 3)],
  ["CamembertTokenizer", CAMEMBERT],
  ["PreTrainedTokenizer", GENERAL],
  ["TokenizersBackend", GENERAL],
]);

/**
 * `config` is tokenizer_config.json, and `model` is config.json, whose `model_type` implies the class of the same name.
 */
export function readKind(config: Settings, model: Settings): Kind {
  const implied = `${model.string("model_type").replace("-", "")}tokenizer`;
  const source = config.has("tokenizer_class") ? config : model;
  const name = source.string(
    "tokenizer_class",
    [...KINDS.keys()].find((each) => each.toLowerCase() === implied),
  );
  const kind = choose(KINDS, name.replace(/Fast$/, ""), "tokenizer", source);
  const inputs = config.strings("model_input_names", kind.givesTypes ? ["token_type_ids"] : []);
  return { ...kind, givesTypes: inputs.includes("token_type_ids") };
}
