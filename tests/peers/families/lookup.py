"""Tables of embeddings and of keyed values."""

import numpy as np
from ml_dtypes import int4

from rows import (
    ALL,
    BOOL,
    COMPLEX128,
    FLOAT,
    FLOAT16,
    INT16,
    INTEGER,
    PLAIN_UINT8,
    RARE,
    STRING,
    Data,
    Indices,
    Node,
    Operand,
    Scale,
    Weights,
    by_channel,
    const,
    move,
    op,
    table,
    varying,
    weighted,
    x,
)

IDS = Indices([3, 0, 3], rejected=[[4, 0, 0], [0, -1, 0]])
KEYS = [-11, 0, 7, 1234]


def embed(ids: Operand, values: Operand, **settings: object) -> Node:
    return op("EMBEDDING_LOOKUP", ids, values, formula=lambda ids, values: values[ids], **settings)


def embed_sparse(ids: Indices, places: list, shape: Operand, values: Data, combiner: str) -> Node:
    weights = x(len(places), span=(0.5, 2))
    return op("EMBEDDING_LOOKUP_SPARSE", ids, Indices(places), shape, weights, values, combiner=combiner)


def find(wanted: Operand, keys: Operand, values: Data) -> Node:
    return move("HASHTABLE_LOOKUP", wanted, keys, values, outputs=2, to=PLAIN_UINT8)


# A miss gives zero bytes, whatever the zero point.
FINDABLE = FLOAT + INT16 + INTEGER + BOOL
DYNAMIC_RANGE = weighted(FLOAT, np.int8) + weighted(FLOAT, int4)
BLOCKWISE = weighted(FLOAT, int4, 16) + weighted(FLOAT, int4, 32)

ROWS = [
    *table(
        ALL,
        *(embed(ids, values, scale=Scale.SAME) for ids, values in [(IDS, const(4, 3)), ([1, 2], x(3, 2, 1, 3))]),
        embed(Indices([5, 1]), const(6, 67), scale=Scale.SAME),
        embed(Indices([]), const(4, 3), scale=Scale.SAME),
        also=RARE + COMPLEX128,
    ),
    *table(
        DYNAMIC_RANGE + by_channel(DYNAMIC_RANGE) + weighted(FLOAT, np.uint8),
        embed(IDS, Weights((4, 6))),
        embed(IDS, Weights((4, 6)), to=FLOAT16),
        embed(Indices([4, 1]), Weights((5, 3, 22))),
        embed(Indices([]), Weights((4, 6))),
    ),
    *table(weighted(FLOAT, np.int8), embed(IDS, Weights((4, 7)))),
    *table(BLOCKWISE, embed(IDS, Weights((4, 64))), embed(IDS, Weights((4, 32)), to=FLOAT16)),
    *table(
        FLOAT,
        *(
            node
            for combiner in ["SUM", "MEAN", "SQRTN"]
            for node in [
                embed_sparse(IDS, [[0, 0], [2, 0], [2, 1]], varying([3, 2], [4, 2]), const(4, 3), combiner),
                embed_sparse(IDS, [[0, 1, 0], [0, 1, 1], [1, 0, 0]], [2, 2, 2], x(4, 2, 3), combiner),
                embed_sparse(Indices([1, 0, 1]), [[0], [1], [2]], [3], const(2, 19), combiner),
            ]
        ),
    ),
    *table(
        FINDABLE + STRING,
        find(Indices([1234, -292, -11, 0, 5, 0]), KEYS, const(4)),
        find(varying([7, 8], [9999, -11]), Indices(KEYS), x(4)),
        find(Indices([3, 4]), [3], const(1)),
        find(Indices([]), KEYS, const(4)),
        also=RARE + COMPLEX128,
    ),
    *table(FINDABLE, find(Indices([7, 1, -11]), KEYS, const(4, 2, 3))),
]
