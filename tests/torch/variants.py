"""The tiny encoders with settings that their files state twice, or leave to a class's default."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

CONFIG, TOKENIZER = "tokenizer_config.json", "tokenizer.json"

Change = Callable[[dict], object] | dict | None


def unlisted(config: dict) -> None:
    del config["added_tokens_decoder"]


# A change alters a file's JSON, is merged into it, or with None removes the file.
VARIANTS: list[tuple[str, str, dict[str, Change]]] = [
    ("no token types", "reranker", {CONFIG: {"model_input_names": ["input_ids", "attention_mask"]}}),
    ("another family's tokenizer", "reranker", {CONFIG: {"tokenizer_class": "DistilBertTokenizer"}}),
    ("no tokenizer_config.json", "tagger", {CONFIG: None}),
    (
        "a tokenizer of no class",
        "tagger",
        {CONFIG: {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": True}},
    ),
    ("accents kept", "embedder", {CONFIG: {"strip_accents": False, "tokenize_chinese_chars": False}}),
    ("accents kept in one file", "embedder", {TOKENIZER: lambda t: t["normalizer"].update(strip_accents=False)}),
    ("a prefix space", "roberta", {CONFIG: {"add_prefix_space": True}}),
    ("a prefix space in one file", "roberta", {TOKENIZER: lambda t: t["pre_tokenizer"].update(add_prefix_space=True)}),
    ("more special tokens", "embedder", {CONFIG: {"additional_special_tokens": ["Berlin"]}}),
    ("special tokens in no list", "reranker", {CONFIG: unlisted, TOKENIZER: {"added_tokens": []}}),
    ("cutting from the left", "reranker", {CONFIG: {"truncation_side": "left"}}),
    (
        "an older name for its limit",
        "embedder",
        {"sentence_bert_config.json": None, "sentence_roberta_config.json": {"max_seq_length": 9}},
    ),
]


def variants(root: Path) -> Iterator[tuple[dict, Path]]:
    """`root` has the tiny encoders. Gives each variant's changed files, and its folder."""
    for index, (name, base, changes) in enumerate(VARIANTS):
        folder = shutil.copytree(root / base, root / f"variant-{index}")
        files = dict.fromkeys(changes)
        for path, change in changes.items():
            file = folder / path
            content = json.loads(file.read_text()) if file.exists() else {}
            file.unlink(missing_ok=True)
            if change is not None:
                change(content) if callable(change) else content.update(change)
                files[path] = json.dumps(content)
                file.write_text(files[path])
        yield {"name": name, "base": base, "files": files}, folder
