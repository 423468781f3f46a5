"""Features for text models: n-grams, and locality-sensitive hashes."""

from dataclasses import replace

from numpy.typing import ArrayLike

from rows import (
    FLOAT,
    INT8,
    INT32,
    INT64,
    PLAIN_INT16,
    PLAIN_UINT8,
    STRING,
    Data,
    Indices,
    Node,
    Shape,
    const,
    given,
    op,
    table,
    varying,
    x,
)

SENTENCE = "The quick brown fox jumps"
# The hash takes a different path for each of these ranges of a key's length: a seed's 4 bytes, and then a row's.
ROW_BYTES = [1, 3, 4, 12, 13, 28, 29, 60, 61, 124, 125, 300]


def grams(text: ArrayLike, size: int, skip: int = 0, shorter: bool = False) -> Node:
    sentence = text if isinstance(text, Indices) else given([text])
    return op("SKIP_GRAM", sentence, ngram_size=size, max_skip_size=skip, include_all_ngrams=shorter)


def project(seeds: Shape, values: Data, kind: str, *weights: Data) -> Node:
    return op("LSH_PROJECTION", replace(const(*seeds), stored_as=FLOAT[0]), values, *weights, type=kind, to=INT32)


WEIGHTS = replace(x(5), stored_as=FLOAT[0])

ROWS = [
    *table(
        STRING,
        *(grams(SENTENCE, *each) for each in [(2, 1, True), (3, 2), (1,), (2,), (3, 0, True), (5,), (2, 9)]),
        grams(varying(["one two three"], ["uno"], ["a b"], dtype=object), 2),
        *(grams(text, 1) for text in ["a\tb\nc  d\r\ne ", "  two spaces", "naïve 張量 🙂", ""]),
        grams("too short", 3, shorter=True),
    ),
    *table(
        INT32 + FLOAT,
        *(project((3, 4), x(5, 2), kind, *weights) for weights in [[WEIGHTS], []] for kind in ["DENSE", "SPARSE"]),
        project((2, 20), x(5), "SPARSE"),
        project((1, 32), x(1, 2, 3), "DENSE"),
        also=INT64 + PLAIN_INT16 + INT8,
    ),
    *table(PLAIN_UINT8, *(project((2, 16), x(3, size, span=(0, 25)), "DENSE") for size in ROW_BYTES)),
]
