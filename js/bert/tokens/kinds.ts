// What the class of a Python tokenizer adds to its files.
import { choose, type Settings } from "../settings.js";

export interface Kind {
  /** The older files that it reads, without tokenizer.json. */
  vocabulary?: "pieces" | "bytePairs";
  /** Its special tokens, by their settings' names. */
  roles: Readonly<Record<string, string>>;
  /** Whether it tells the model which text of a pair a token is from. */
  givesTypes: boolean;
}

const BERT = { unk_token: "[UNK]", sep_token: "[SEP]", pad_token: "[PAD]", cls_token: "[CLS]", mask_token: "[MASK]" };
const ROBERTA = { unk_token: "<unk>", sep_token: "</s>", pad_token: "<pad>", cls_token: "<s>", mask_token: "<mask>" };

/** The other classes cut text with code of their own. */
const KINDS = new Map<string, Kind>([
  ["BertTokenizer", { vocabulary: "pieces", roles: BERT, givesTypes: true }],
  ["ElectraTokenizer", { vocabulary: "pieces", roles: BERT, givesTypes: true }],
  ["DistilBertTokenizer", { vocabulary: "pieces", roles: BERT, givesTypes: false }],
  ["RobertaTokenizer", { vocabulary: "bytePairs", roles: ROBERTA, givesTypes: false }],
  ["XLMRobertaTokenizer", { roles: ROBERTA, givesTypes: false }],
  ["CamembertTokenizer", { roles: ROBERTA, givesTypes: false }],
  ["PreTrainedTokenizer", { roles: {}, givesTypes: true }],
  ["TokenizersBackend", { roles: {}, givesTypes: false }],
]);

/** `config` is the tokenizer's, and `model` is config.json, whose `model_type` has a class of its own name. */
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
