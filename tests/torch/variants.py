"""The tiny encoders as older libraries saved them, and with settings that their files state twice or leave out."""

import gzip
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from pipelines import ALIASED, byte_level, pipelines

CONFIG, TOKENIZER, MAP = "tokenizer_config.json", "tokenizer.json", "special_tokens_map.json"
GENERAL, ENCODER, POOLING = "config_sentence_transformers.json", "sentence_bert_config.json", "1_Pooling/config.json"

# The files that transformers 4.57 and sentence-transformers 5.3 wrote for the same weights, by tiny encoder.
OLDER = json.loads(gzip.decompress(Path(__file__).with_name("older.json.gz").read_bytes()))

Change = Callable[[dict], object] | dict | None


def without(*keys: str) -> Change:
    return lambda content: [content.pop(key) for key in keys]


def added(content: str, **flags: bool) -> dict:
    unset = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"content": content, **unset, **flags}


def merged(change: dict) -> Change:
    return lambda content: content.update(change | {"model": content["model"] | change.get("model", {})})


def own_steps(tokenizer: dict) -> None:
    tokenizer.update(normalizer={"type": "Lowercase"}, pre_tokenizer={"type": "Whitespace"}, post_processor=None)


NO_CLASS = {"tokenizer_class": "TokenizersBackend"}
LEFT = {"max_length": 9, "strategy": "OnlyFirst", "stride": 0, "direction": "Left"}
OPENING = ALIASED | {"single": [{"SpecialToken": {"id": "both", "type_id": 0}}, ALIASED["single"][1]]}
NEW_WORDS = [{"id": 900, **added("CAT", normalized=True)}, {"id": 901, **added("in", lstrip=True, rstrip=True)}]

# A change alters a file's JSON, is merged into it, or with None removes the file.
VARIANTS: list[tuple[str, str, dict[str, Change]]] = [
    *((f"the files of the older {name}", f"older {name}", {}) for name in OLDER),
    ("no token types", "reranker", {CONFIG: {"model_input_names": ["input_ids", "attention_mask"]}}),
    ("another family's tokenizer", "reranker", {CONFIG: {"tokenizer_class": "DistilBertTokenizer"}}),
    ("no tokenizer_config.json", "tagger", {CONFIG: None}),
    (
        "a tokenizer of no class",
        "older tagger",
        {CONFIG: {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": True}},
    ),
    ("accents kept", "embedder", {CONFIG: {"strip_accents": False, "tokenize_chinese_chars": False}}),
    ("accents kept in one file", "embedder", {TOKENIZER: lambda t: t["normalizer"].update(strip_accents=False)}),
    ("a prefix space", "roberta", {CONFIG: {"add_prefix_space": True}}),
    ("spaces kept in offsets", "roberta", {CONFIG: {"trim_offsets": False}}),
    ("a prefix space in one file", "roberta", {TOKENIZER: {"pre_tokenizer": byte_level(True)}}),
    ("no prefix mark", "unigram", {CONFIG: {"add_prefix_space": False}}),
    *((f"steps that the {name}'s class drops", name, {TOKENIZER: own_steps}) for name in ["roberta", "unigram"]),
    ("steps that BERT's class drops", "reranker", {TOKENIZER: own_steps}),
    (
        "CamemBERT's tokenizer",
        "unigram",
        {CONFIG: {"tokenizer_class": "CamembertTokenizer"}, TOKENIZER: {"added_tokens": []}},
    ),
    ("a mask in no list", "roberta", {TOKENIZER: None}),
    ("other marks", "reranker", {CONFIG: {"cls_token": "[MASK]", "unk_token": "?"}}),
    ("more special tokens", "older embedder", {CONFIG: {"additional_special_tokens": ["Berlin"]}}),
    ("extra special tokens", "embedder", {CONFIG: {"extra_special_tokens": ["Berlin"]}}),
    ("named special tokens", "embedder", {CONFIG: {"extra_special_tokens": {"a_token": "Berlin"}, "b_token": "x"}}),
    ("special tokens in a map", "embedder", {MAP: {"additional_special_tokens": ["Berlin"], "mask_token": added("x")}}),
    (
        "special tokens in no list",
        "older reranker",
        {CONFIG: without("added_tokens_decoder"), TOKENIZER: {"added_tokens": []}},
    ),
    ("added tokens with wrong numbers", "roberta", {TOKENIZER: lambda t: t["added_tokens"].append(NEW_WORDS[1])}),
    ("added tokens in the wrong list", "older roberta", {TOKENIZER: lambda t: t["added_tokens"].extend(NEW_WORDS)}),
    ("a file of added tokens", "embedder", {"added_tokens.json": {"Berlin": 700}}),
    ("cutting from the left", "reranker", {CONFIG: {"truncation_side": "left"}}),
    ("cutting from the left in one file", "roberta", {TOKENIZER: {"truncation": LEFT}}),
    (
        "an older name for its limit",
        "older embedder",
        {ENCODER: None, "sentence_roberta_config.json": {"max_seq_length": 9}},
    ),
    ("a limit above its tokenizer's", "embedder", {ENCODER: {"max_seq_length": 30}}),
    (
        "lower case for embeddings",
        "embedder",
        {ENCODER: {"do_lower_case": True}, CONFIG: {"do_lower_case": False}, "added_tokens.json": {"Berlin": 700}},
    ),
    ("lengths for queries alone", "embedder", {ENCODER: {"query_length": 5, "document_length": 6}}),
    ("one older flag for pooling", "embedder", {POOLING: lambda p: p.update(pooling_mode_max_tokens=True)}),
    (
        "no flag for the mean",
        "older embedder",
        {POOLING: lambda p: p.update(pooling_mode_cls_token=p.pop("pooling_mode_mean_tokens"))},
    ),
    ("a prompt that is not pooled", "all-poolings", {POOLING: {"include_prompt": False}}),
    ("no default prompt to leave out", "embedder", {POOLING: {"include_prompt": False}}),
    (
        "a prompt that is not pooled, and no token after it",
        "all-poolings",
        {POOLING: {"include_prompt": False}, CONFIG: NO_CLASS, TOKENIZER: {"post_processor": OPENING}},
    ),
    ("fewer dimensions", "embedder", {GENERAL: {"truncate_dim": 5}}),
    ("more dimensions than it has", "all-poolings", {GENERAL: {"truncate_dim": 50, "not_read": 1}}),
    ("settings without modules.json", "all-poolings", {"modules.json": None, GENERAL: {"truncate_dim": 5}}),
    ("a reranker's default activation", "cross-encoder", {GENERAL: {"activation_fn": None}}),
    (
        "a reranker's activation in two files",
        "cross-encoder",
        {"config.json": {"sentence_transformers": {"activation_fn": "torch.nn.Tanh"}}},
    ),
    ("a reranker's own limit", "cross-encoder", {ENCODER: {"max_seq_length": 12}}),
    ("BERT's names for DistilBERT's sizes", "distilled", {"config.json": {"num_attention_heads": 2}}),
    *(
        (
            f"{name} in tokenizer.json",
            base,
            {
                CONFIG: NO_CLASS | {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
                TOKENIZER: merged(change),
            },
        )
        for name, base, change in pipelines()
    ),
]


def variants(root: Path) -> Iterator[tuple[dict, Path]]:
    """`root` has the tiny encoders. Gives each variant's changed files, and its folder."""
    for index, (name, start, changes) in enumerate(VARIANTS):
        base = start.removeprefix("older ")
        folder = shutil.copytree(root / base, root / f"variant-{index}")
        files = {}
        if base != start:
            files = {path.relative_to(folder).as_posix(): None for path in folder.rglob("*.json")} | OLDER[base]
            files.pop("model.safetensors.index.json", None)
        for path, change in changes.items():
            file = folder / path
            content = json.loads(files.get(path) or (file.read_text() if file.exists() else "{}"))
            if change is not None:
                change(content) if callable(change) else content.update(change)
            files[path] = None if change is None else json.dumps(content)
        for path, text in files.items():
            (folder / path).unlink(missing_ok=True) if text is None else (folder / path).write_text(text)
        yield {"name": name, "base": base, "files": dict(sorted(files.items()))}, folder
