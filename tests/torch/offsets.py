"""Where Python's tokenizer says that each token of a whole text is, counted in UTF-16 units as JavaScript does."""

import json
import random
import re
from itertools import accumulate, pairwise

from transformers import PreTrainedTokenizerBase

# What a normalizer drops, expands, composes or reorders, and what an added token absorbs.
HARD = [
    *["the", "cat", "Berlin", "in", "t.", "'s", "12", "!?", "Ġ", "▁", " ", " ", "  ", "\t", "\r\n", "\u00a0", "\u3000"],
    *["<mask>", "[MASK]", "</s>", "[SEP]", "\x01", "\u200b", "\ufeff", "\u00ad", "é", "e\u0301", "\u0301", "\u0323"],
    *["a\u0301\u0316\u0323", "\u1e69", "\u0344", "\u212b", "İ", "Σ", "ǅ", "ﬁ", "½", "\u2026", "\u00a8", "\ufdfa"],
    *["\uff76\uff9e", "ガ", "한", "\u1112\u1161\u11ab", "\u0bca", "\u0958", "北京", "\uf900", "𠮷", "\U0001d400"],
    *["😍", "👍🏽", "👨\u200d👩", "🇫🇷", "1\ufe0f\u20e3"],
]
# A normalizer takes this one in several parts.
LONG = "".join(part for part in HARD if part[0] not in "<[") * 150


def hard_texts(count: int) -> list[str]:
    draw = random.Random(3)
    return ["".join(draw.choices(HARD, k=draw.randint(1, 12))) for _ in range(count)]


def in_units(text: str) -> list[int]:
    """Gives JavaScript's index for each of Python's."""
    return [0, *accumulate(1 + (character > "\uffff") for character in text)]


def is_shifted(tokenizer: PreTrainedTokenizerBase, text: str) -> bool:
    """If a precompiled map drops the first character after the start or an added token, Python's offsets are wrong."""
    normalizer = tokenizer.backend_tokenizer.normalizer
    if not normalizer or json.loads(normalizer.__getstate__())["type"] != "Precompiled":
        return False
    sections = re.split("|".join(rf"{re.escape(token)}\s*" for token in tokenizer.get_added_vocab()), text)
    return any(section and not normalizer.normalize_str(section[0]) for section in sections)


def locate(tokenizer: PreTrainedTokenizerBase, texts: list[str]) -> list[list]:
    """Gives each text with its ids, and with the differences between its offsets, which compress well."""
    model = tokenizer.backend_tokenizer.model
    # Python takes the bytes of such a prefix for bytes of the text, so its offsets run past the end.
    if getattr(model, "byte_fallback", False) and getattr(model, "continuing_subword_prefix", None):
        return []
    found = []
    for text in texts:
        if not is_shifted(tokenizer, text):
            encoding, units = tokenizer(text, return_offsets_mapping=True), in_units(text)
            ends = [0, *(units[end] for pair in encoding.offset_mapping for end in pair)]
            found.append([text, encoding.input_ids, [after - before for before, after in pairwise(ends)]])
    return found
