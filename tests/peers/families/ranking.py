"""Operators that answer with positions."""

import numpy as np

from rows import (
    BOOL,
    FLOAT,
    FLOAT64,
    INT8,
    INT32,
    INT64,
    INTEGER,
    NUMERIC,
    PLAIN,
    PLAIN_INT8,
    PLAIN_INT16,
    PLAIN_UINT8,
    UINT8,
    Data,
    Node,
    Operand,
    Types,
    given,
    int64,
    move,
    op,
    table,
    varying,
    whole,
    x,
)

AXES = [
    ((3, 7), 1),
    ((7, 3), 0),
    ((67,), [0]),
    ((2, 3, 35), -1),
    ((2, 9, 5), int64(-2)),
    ((3, 1), 1),
    ((2, 1, 5, 2, 2), 2),
    ((0, 3), 1),
]
NOT_NUMBERS = given([[1, np.nan, 3, -1], [2, 2, 5, np.nan], [-np.inf, -np.inf, np.inf, np.inf], [0, -0.0, 0, -0.0]])


def extreme(operator: str, values: Data, axis: Operand, to: Types = INT32) -> Node:
    return op(operator, values, axis, output_type=to[0].name.upper(), to=to)


def extremes(operator: str) -> list[Node]:
    return [
        extreme(operator, whole(5, 9), 1),
        extreme(operator, whole(9, 5), 0, INT64),
        extreme(operator, x(4, 3, 5), varying(1, 0, -1, rejected=[3, -4])),
        *(extreme(operator, x(*shape), axis) for shape, axis in AXES),
        extreme(operator, whole(3, 67), 1),
    ]


def top(values: Data, count: Operand, to: Types = INT32) -> Node:
    return move("TOPK_V2", values, count, outputs=2, to=to)


def unique(values: Data, to: Types = INT32) -> Node:
    return move("UNIQUE", values, idx_out_type=to[0].name.upper(), outputs=2, to=to, runs=2)


def bucketize(values: Data, boundaries: list[float]) -> Node:
    return op("BUCKETIZE", values, boundaries=boundaries, to=INT32)


ROWS = [
    *table(FLOAT + INT8 + UINT8 + INT32 + BOOL, *extremes("ARG_MAX"), *extremes("ARG_MIN")),
    *table(PLAIN_INT8 + PLAIN_UINT8, extreme("ARG_MAX", x(5, 9), 1), extreme("ARG_MIN", x(5, 9), 1)),
    *table(FLOAT, *(extreme(name, NOT_NUMBERS, axis) for name in ["ARG_MAX", "ARG_MIN"] for axis in [0, 1])),
    *table(
        NUMERIC,
        top(whole(2, 9), 4),
        top(x(2, 5), varying(2, 5, 0, rejected=[6])),
        top(x(2, 5), np.array(3, np.int16), PLAIN_INT16),
        *(top(x(*shape), count) for shape, count in [((7,), 1), ((7,), 7), ((2, 3, 67), 10), ((2, 1, 2, 1, 4), [2])]),
        top(whole(300), 100),
        top(x(2, 3), 0),
        top(x(0, 3), 2),
        also=PLAIN,
    ),
    *table(FLOAT, top(NOT_NUMBERS, 4), top(NOT_NUMBERS, 2)),
    *table(INT64, top(given([2**60 + 1, 2**60 + 3, -5, 2**60 + 2]), 2), unique(given([2**60, 2**60 + 1, 0, 2**60]))),
    *table(
        NUMERIC,
        unique(whole(9, span=(-5, 6))),
        unique(whole(9), INT64),
        *(unique(x(size)) for size in [1, 67, 0]),
        unique(given([2, 2, 2])),
        also=PLAIN,
    ),
    *table(FLOAT, unique(given([0, -0.0, np.inf, 1, -np.inf, np.inf]))),
    *table(
        FLOAT + FLOAT64 + INTEGER,
        bucketize(x(3, 7), [-10, -0.5, 0.5, 1.5, 12]),
        bucketize(given([-3, -2, -1, 0, 1, 2, 3]), [-2, 0, 0, 2]),
        *(bucketize(x(*shape), [0.25]) for shape in [(), (67,), (2, 1, 3, 2, 3), (0, 3)]),
        bucketize(x(5), []),
    ),
    *table(FLOAT, bucketize(given([np.nan, -np.inf, np.inf]), [0, 1])),
]
