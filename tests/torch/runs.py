"""The tokens that Python keeps of long texts without white space, or with little else."""

import hashlib

from transformers import PreTrainedTokenizerBase

# Each text is a list of parts, each with the number of times that it is repeated.
RUNS = [
    [["x", 200_000]],
    [["x", 200_001], [" the cat", 1]],
    [["a", 70_003]],
    [["北京我爱天安门", 30_000]],
    [["!?.,", 50_000]],
    [["thecat", 30_000], ["in", 1]],
    [["QUJD8/k+Zm9v", 17_000]],
    [["😍𠮷", 20_001]],
    [["e\u0301", 20_000], ["t", 1]],
    [["e", 1], ["\u0301\u0316", 20_000], [" cat", 1]],
    [["the", 1], ["\x01", 100_000], ["cat", 1]],
    [["the", 1], [" ", 100_000], ["<mask> cat", 1]],
    [["\r\n", 20_000], ["cat", 1]],
    [["<mask>[MASK]", 10_000]],
]


def text_of(parts: list[list]) -> str:
    return "".join(part * count for part, count in parts)


def runs(tokenizer: PreTrainedTokenizerBase, limit: int) -> list[dict]:
    """An input has one text, or two. Of the pairs, only the last token tells which text is the longer."""
    inputs = [[parts] for parts in RUNS]
    inputs += [[[["!?", 20 * limit + more]], [["?!", 20 * limit + 1 - more]]] for more in [0, 1]]
    return [
        {"texts": texts, "ids": tokenizer(*map(text_of, texts), truncation=True, max_length=limit).input_ids}
        for texts in inputs
    ]


def whole_runs(tokenizer: PreTrainedTokenizerBase) -> list[dict]:
    """For a token head, a digest of all the tokens of texts that are an eighth as long."""
    shorter = [[[part, count // 8 + 1] for part, count in parts] for parts in RUNS]
    spell = tokenizer.convert_ids_to_tokens
    spelt = [" ".join(spell(tokenizer(text_of(parts), add_special_tokens=False).input_ids)) for parts in shorter]
    return [
        {"parts": parts, "digest": hashlib.sha256(tokens.encode()).hexdigest()}
        for parts, tokens in zip(shorter, spelt, strict=True)
    ]
