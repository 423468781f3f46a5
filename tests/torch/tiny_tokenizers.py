"""Writes a small tokenizer of each kind. Each function gives the size of its vocabulary."""

import json
import random
import string
import struct
from pathlib import Path

import transformers
from tokenizers import pre_tokenizers

# What a SentencePiece table replaces: white space, a control, compatible forms, and graphemes of two characters.
REPLACEMENTS = {"\t": " ", "\n": " ", "\r": " ", "\u00a0": " ", "\x01": "", "\ufeff": " ", "\u200b": " "}
REPLACEMENTS |= {"ﬁ": "fi", "\uff21": "A", "\uff11": "1", "e\u0301": "é", "\uff76": "カ", "\uff76\uff9e": "ガ"}


def save_pieces(
    folder: Path,
    lowers_case: bool,
    tokenizer: type = transformers.BertTokenizer,
    first: tuple[str, ...] = (),
    **settings: object,
) -> int:
    characters = string.ascii_letters + string.digits + "éàôοδυσςεßΟΔ"
    words = ["the", "cat", "chat", "etait", "était", "Berlin", "##ing", "##at", "北", "京", "𠮷", "😍", "constructor"]
    vocabulary = [*first, "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,!?'[]", *characters, *words]
    vocabulary += [f"##{character}" for character in characters]
    folder.mkdir()
    (folder / "vocab.txt").write_text("".join(f"{token}\n" for token in vocabulary))
    tokenizer(vocab=str(folder / "vocab.txt"), do_lower_case=lowers_case, **settings).save_pretrained(folder)
    return len(vocabulary)


def save_mpnet_pieces(folder: Path) -> int:
    specials = ("<s>", "<pad>", "</s>", "<mask>")
    return save_pieces(folder, True, transformers.MPNetTokenizer, specials, model_max_length=148)


def save_byte_pairs(folder: Path) -> int:
    merges = ["Ġ t", "h e", "Ġt he", "a t", "c at", "Ġ cat", "i n", "Ġ in", "Ġ Ġ", "Ã ©", "Ġ Â", "Ġ ï"]
    vocabulary = ["<s>", "<pad>", "</s>", "<unk>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    vocabulary += [*(merge.replace(" ", "") for merge in merges), "<mask>"]
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(vocabulary)}))
    (folder / "merges.txt").write_text("#version: 0.2\n" + "".join(f"{merge}\n" for merge in merges))
    files = {"vocab": str(folder / "vocab.json"), "merges": str(folder / "merges.txt")}
    transformers.RobertaTokenizer(**files, model_max_length=41).save_pretrained(folder)
    return len(vocabulary)


def charsmap() -> bytes:
    """A double array in which each node of the trie has a block of 256 units to itself."""
    units, texts, blocks = {0: 256 << 10}, b"", {b"": 256}
    for key, replacement in REPLACEMENTS.items():
        path = b""
        for byte in key.encode():
            place = blocks[path] ^ byte
            path += bytes([byte])
            block = blocks.setdefault(path, 256 * (len(blocks) + 1))
            units.setdefault(place, (place ^ block) << 10 | byte)
        units[place] |= 1 << 8
        units[block] = 1 << 31 | len(texts)
        texts += replacement.encode() + b"\0"
    count = 256 * (len(blocks) + 1)
    return struct.pack(f"<{count + 1}I", 4 * count, *(units.get(index, 0) for index in range(count))) + texts


def save_unigrams(folder: Path) -> int:
    draw = random.Random(2)
    pieces = ["▁", *string.ascii_letters, *string.digits, *".,!?'é北京カ😍"]
    pieces += ["▁the", "▁cat", "at", "he", "▁t", "in", "ing", "▁in", "▁Berlin", "北京", "京北", "▁▁", "e▁", "..", "!?"]
    scored = [(piece, -draw.randint(48, 144) / 16) for piece in pieces]
    # The first tokens of a run of this letter depend on how long the whole run is.
    scored += [("xx", -6.5), ("xxx", -7.0), ("xxxxx", -7.5), ("▁x", -5.0), ("▁xx", -5.25)]
    vocabulary = [*((token, 0.0) for token in ["<s>", "<pad>", "</s>", "<unk>"]), *scored, ("<mask>", 0.0)]
    tokenizer = transformers.XLMRobertaTokenizer(vocabulary, _spm_precompiled_charsmap=charsmap(), model_max_length=46)
    tokenizer.save_pretrained(folder)
    return len(vocabulary)
