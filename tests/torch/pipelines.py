"""Changes to tokenizer.json, which only a tokenizer of the general class follows. Together they have every step."""

from collections.abc import Iterator


def step(kind: str, **settings: object) -> dict:
    return {"type": kind, **settings}


def normalizers(*steps: dict) -> dict:
    return {"normalizer": step("Sequence", normalizers=list(steps))}


def splitters(*steps: dict) -> dict:
    return {"pre_tokenizer": step("Sequence", pretokenizers=list(steps))}


def split(pattern: str, behavior: str, invert: bool = False) -> dict:
    return step("Split", pattern={"Regex": pattern}, behavior=behavior, invert=invert)


def byte_level(add_prefix_space: bool, use_regex: bool = True) -> dict:
    return step("ByteLevel", add_prefix_space=add_prefix_space, trim_offsets=True, use_regex=use_regex)


def metaspace(scheme: str, splits: bool) -> dict:
    return step("Metaspace", replacement="▁", prepend_scheme=scheme, split=splits)


BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
WORDS = r"(?i:'s|'t)|[^\r\n\p{L}\d]?\w+|\d{1,3}| ?[^\s\w\-]+|\s+(?!\S)|^.|\x{3000}|\.$"
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
BYTES = [f"<0x{byte:02X}>" for byte in b"#ins\xc3\xa0\xa9"]
MARKS = {"cls": ["[CLS]", 2], "sep": ["[SEP]", 3]}
ALIASED = step(
    "TemplateProcessing",
    single=[{"SpecialToken": {"id": "both", "type_id": 1}}, {"Sequence": {"id": "A", "type_id": 0}}],
    pair=[
        {"Sequence": {"id": "B", "type_id": 1}},
        {"SpecialToken": {"id": "both", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ],
    special_tokens={"both": {"id": "both", "ids": [2, 3], "tokens": ["[CLS]", "[SEP]"]}},
)


def pipelines() -> Iterator[tuple[str, str, dict]]:
    """Gives a name, the tiny encoder, and the change. What it has under "model" is merged into the model."""
    yield "its own prefix space", "roberta", {"pre_tokenizer": byte_level(True)}
    yield "a pattern for words", "roberta", splitters(split(WORDS, "Isolated"), byte_level(True, False))
    for behavior in BEHAVIORS:
        inner = split(r"[aeiou]", behavior, invert=True)
        yield behavior, "roberta", splitters(step("Punctuation", behavior=behavior), inner, byte_level(True, False))
    digits = [step("Digits", individual_digits=False), step("FixedLength", length=7)]
    yield "digits", "roberta", splitters(*digits, byte_level(True)) | normalizers(step("NFKD"), step("StripAccents"))
    unknown = {"unk_token": "<unk>", "fuse_unk": True, "ignore_merges": True}
    yield "byte pairs without bytes", "roberta", {"pre_tokenizer": step("Whitespace"), "model": unknown}
    yield "a suffix", "roberta", {"pre_tokenizer": byte_level(False), "model": {"end_of_word_suffix": "t"}}
    pieces = [*SPECIAL, *BYTES, *"tche", *(f"##{letter}" for letter in "athe"), "th", "the", "##at", "cat"]
    model = {"vocab": {piece: index for index, piece in enumerate(pieces)}, "unk_token": "<unk>", "byte_fallback": True}
    model |= {"continuing_subword_prefix": "##", "merges": ["t ##h", "##a ##t", "th ##e", "c ##at"]}
    yield "a prefix and some bytes", "roberta", {"pre_tokenizer": step("WhitespaceSplit"), "model": model}
    pieces = [*SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256)), *"▁the", "th", "the", "▁the"]
    model = {"vocab": {piece: index for index, piece in enumerate(pieces)}, "byte_fallback": True}
    model |= {"merges": ["t h", "th e", "▁ the"]}
    marked = normalizers(step("Replace", pattern={"Regex": "^| "}, content="▁"))
    ends = step("RobertaProcessing", cls=["<s>", 0], sep=["</s>", 2], trim_offsets=True, add_prefix_space=True)
    yield "all bytes", "roberta", marked | {"pre_tokenizer": None, "post_processor": ends, "model": model}

    model = {"vocab": [[piece, -2.0] for piece in [*SPECIAL, *BYTES, *"▁the", "▁the"]], "byte_fallback": True}
    yield "unigrams and some bytes", "unigram", {"model": model}
    spaces = step("Replace", pattern={"Regex": " {2,}"}, content="$&")
    quotes = step("Replace", pattern={"String": "t."}, content="")
    strip = step("Strip", strip_left=False, strip_right=True)
    yield "words at marks", "unigram", normalizers(step("NFKC"), strip) | {"pre_tokenizer": metaspace("always", True)}
    yield "one word", "unigram", {"normalizer": None, "pre_tokenizer": metaspace("first", False)}
    replaced = normalizers(spaces, quotes, step("Prepend", prepend="e"), step("Lowercase"), step("NFC"))
    yield "replacements", "unigram", replaced | {"pre_tokenizer": metaspace("never", True)}

    yield "whole words", "reranker", {"model": {"type": "WordLevel"}, "post_processor": step("BertProcessing", **MARKS)}
    roberta = step("RobertaProcessing", **MARKS, trim_offsets=True, add_prefix_space=False)
    yield "RoBERTa's marks", "reranker", {"post_processor": step("Sequence", processors=[byte_level(False), roberta])}
    short = {"max_input_chars_per_word": 4, "continuing_subword_prefix": ""}
    yield "an alias", "reranker", {"post_processor": ALIASED, "model": short, "normalizer": step("NFD")}
