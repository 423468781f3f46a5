"""Operators that mirror a tensor, spread it out, or trade space for batch."""

import numpy as np

from rows import (
    ALL,
    BOOL,
    COMPLEX128,
    FLOAT,
    HALVES,
    INT16,
    INTEGER,
    NUMERIC,
    PLAIN,
    PLAIN_INT16,
    PLAIN_UINT8,
    RARE,
    UINT8,
    Data,
    Indices,
    Node,
    Operand,
    const,
    int64,
    move,
    table,
    varying,
    x,
)

MIRRORS = [
    ((3, 4), [[1, 2], [3, 0]]),
    ((3, 4), varying([[1, 0], [0, 2]], [[2, 2], [1, 1]], rejected=[[[4, 0], [0, 0]], [[0, 0], [-1, 0]]])),
    ((5,), int64([[4, 4]])),
    ((2, 3), [[0, 0], [0, 0]]),
    ((1, 4, 5, 3), [[0, 0], [2, 2], [1, 3], [0, 0]]),
    ((2, 2, 3, 2, 2), [[1, 0], [0, 1], [2, 1], [0, 0], [1, 1]]),
]
NO_BORDER = [[0, 0], [0, 0]]


def reverse_sequence(values: Data, lengths: Operand, along: int, batch: int) -> Node:
    return move("REVERSE_SEQUENCE", values, lengths, seq_dim=along, batch_dim=batch)


ROWS = [
    *table(
        ALL,
        *(move("MIRROR_PAD", x(*shape), by, mode=mode) for shape, by in MIRRORS for mode in ["REFLECT", "SYMMETRIC"]),
        move("MIRROR_PAD", x(1, 3), [[1, 1], [3, 3]], mode="SYMMETRIC"),
        move("MIRROR_PAD", x(0, 3), [[0, 0], [1, 2]], mode="SYMMETRIC"),
        also=RARE,
    ),
    *table(
        ALL,
        *(move("REVERSE_V2", x(2, 3, 4), axes) for axes in [[1], [-1], [1, 0], [0], [1, 2], [2, 0, 1]]),
        move("REVERSE_V2", x(2, 3, 4), varying([0], [-1], rejected=[[3], [-4]])),
        *(move("REVERSE_V2", x(*shape), axes) for shape, axes in [((67,), [0]), ((2, 1, 3, 2, 2), [2, 3])]),
        move("REVERSE_V2", x(0, 3), [1]),
        also=HALVES + PLAIN,
    ),
    *table(
        FLOAT + UINT8 + INT16 + INTEGER,
        reverse_sequence(x(4, 5), Indices([3, 0, 5, 1], rejected=[[6, 0, 0, 0]]), 1, 0),
        reverse_sequence(x(5, 3, 2), int64([4, 2, 5]), 0, 1),
        reverse_sequence(x(2, 3, 2, 4, 2), Indices([4, 2, 3], np.int64), 3, 1),
        reverse_sequence(x(2, 4, 2, 3), [2, 4, 3], 1, 3),
        also=PLAIN_UINT8 + PLAIN_INT16,
    ),
    *table(
        ALL,
        move("DILATE", x(2, 3), [2, 3], const()),
        move("DILATE", x(2, 3), varying([1, 2], [3, 1], rejected=[[0, 1]]), x()),
        move("DILATE", x(5), [4], x()),
        move("DILATE", x(2, 3), [1, 1], const()),
        move("DILATE", x(1, 3, 2, 3), [5, 2, 2, 1], const()),
        move("DILATE", x(2, 1, 2, 2, 2), [2, 1, 1, 3, 2], const(1)),
        also=RARE + COMPLEX128,
    ),
    *table(
        NUMERIC,
        move("SPACE_TO_BATCH_ND", x(1, 3, 4, 2), [2, 3], [[1, 0], [0, 2]]),
        move("SPACE_TO_BATCH_ND", x(2, 5, 3), [3], [[1, 3]]),
        move("SPACE_TO_BATCH_ND", x(1, 4, 4, 1), varying([2, 2], [1, 4], rejected=[[3, 2]]), Indices(NO_BORDER)),
        move("SPACE_TO_BATCH_ND", x(1, 2, 2, 3), [2, 2], varying(NO_BORDER, [[1, 1], [2, 0]])),
        move("SPACE_TO_BATCH_ND", x(3, 4, 6, 17), [2, 2], NO_BORDER),
        move("SPACE_TO_BATCH_ND", x(1, 2, 3, 2), [1, 1], [[1, 0], [1, 1]]),
        move("SPACE_TO_BATCH_ND", x(0, 2, 2, 3), [2, 2], NO_BORDER),
        also=RARE + BOOL,
    ),
    *table(
        NUMERIC,
        move("BATCH_TO_SPACE_ND", x(6, 2, 2, 2), [2, 3], [[1, 0], [0, 2]]),
        move("BATCH_TO_SPACE_ND", x(6, 3, 3), [3], [[1, 3]]),
        move("BATCH_TO_SPACE_ND", x(4, 2, 2, 1), varying([2, 2], [1, 2], rejected=[[3, 1]]), Indices(NO_BORDER)),
        move(
            "BATCH_TO_SPACE_ND", x(4, 2, 2, 3), [2, 2], varying(NO_BORDER, [[1, 1], [2, 0]], rejected=[[[-1, 0]] * 2])
        ),
        move("BATCH_TO_SPACE_ND", x(12, 2, 3, 17), [2, 2], NO_BORDER),
        move("BATCH_TO_SPACE_ND", x(1, 3, 4, 2), [1, 1], [[1, 0], [1, 1]]),
        move("BATCH_TO_SPACE_ND", x(4, 1, 2, 2), [2, 2], [[1, 1], [0, 0]]),
        also=RARE + BOOL,
    ),
]
