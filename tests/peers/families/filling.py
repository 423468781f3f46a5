"""Operators that make a tensor from a shape, or by repeating values."""

from functools import partial

import numpy as np

from rows import (
    ALL,
    BOOL,
    COMPLEX128,
    FLOAT,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGER,
    NUMERIC,
    PLAIN,
    PLAIN_INT4,
    PLAIN_INT8,
    PLAIN_UINT8,
    RARE,
    STRING,
    Indices,
    Node,
    Operand,
    Row,
    Types,
    const,
    given,
    int64,
    move,
    op,
    table,
    varying,
    x,
)


def ranges(types: Types, *bounds: tuple[float, float, float]) -> list[Row]:
    """Constant bounds, and then all of them in turn at run time, where a step of 0 or the wrong way is an error."""
    rows = []
    for each in types:
        start, limit, step = zip(*bounds, strict=True)
        live = partial(varying, dtype=each.dtype)
        rows += table((each,), op("RANGE", live(*start), live(*limit), live(*step, rejected=[0, -step[0]])))
        rows += table((each,), *(op("RANGE", *(np.array(n, each.dtype) for n in three)) for three in bounds))
    return rows


def one_hot(indices: Operand, depth: Operand, axis: int = -1) -> Node:
    return op("ONE_HOT", indices, depth, given(5, constant=True), given(0, constant=True), axis=axis)


ROWS = [
    *table(
        FLOAT + INTEGER + BOOL,
        op("FILL", [2, 3], x()),
        op("FILL", varying([2, 3], [1, 5], [0, 2], rejected=[[-1, 2]]), x()),
        op("FILL", int64([3, 1, 2]), const()),
        op("FILL", varying([5], [11], dtype=np.int64), const()),
        *(op("FILL", shape, x()) for shape in [[], [0, 3], [2, 1, 2, 1, 2]]),
        also=RARE + STRING,
    ),
    *table(INT8 + INT16, move("FILL", [2, 3], x())),
    *table(FLOAT + INTEGER, *(op("ZEROS_LIKE", each) for each in [x(2, 3), x(), const(5), x(2, 1, 2, 1, 2), x(0, 3)])),
    *ranges(FLOAT + INTEGER, (2, 9, 3), (0, 6, 2), (5, -6, -4), (3, 3, 1), (0, 67, 1), (1, 2, 9)),
    *ranges(FLOAT, (0, 1, 0.1), (0.5, -1.25, -0.25), (0, 0.3, 0.1), (-1, 1, 0.03)),
    *ranges(INT64, (2**60 + 1, 2**60 + 8, 3), (-(2**40), 2**40, 2**39)),
    *table(
        FLOAT + INTEGER + BOOL,
        one_hot(Indices([2, 0, -1, 4, 3]), 4),
        one_hot(Indices([[2, 0, 1], [1, 1, 0]], np.int64), varying(3, 2, 0, rejected=[-1]), 1),
        op("ONE_HOT", [1, 0, 2], [3], given(0), given(3), axis=0),
        *(one_hot(Indices([[2, 0, 1], [3, 1, 0]]), 4, axis) for axis in [0, 2, -1]),
        op("ONE_HOT", Indices([1, 0]), 3, x(), x(), axis=-1),
        one_hot(Indices(1), 3),
        one_hot(Indices([]), 3),
        also=PLAIN_INT8 + PLAIN_UINT8,
    ),
    *table(
        ALL,
        move("TILE", x(2, 3), [2, 3]),
        move("TILE", x(2, 3), varying([1, 2], [3, 1], [0, 2])),
        move("TILE", x(2, 1, 3), int64([1, 4, 2])),
        *(move("TILE", x(*shape), times) for shape, times in [((5,), [7]), ((2, 3), [1, 1]), ((0, 3), [2, 2])]),
        move("TILE", x(2, 3), [2, 0]),
        move("TILE", x(2, 1, 2, 1, 2), [1, 2, 2, 3, 1]),
        also=RARE + STRING,
    ),
    *table(
        ALL,
        move("BROADCAST_TO", x(3, 1), [2, 3, 4]),
        move("BROADCAST_TO", x(1, 3), varying([2, 3], [1, 3], [5, 3], rejected=[[2, 4]])),
        move("BROADCAST_TO", x(), int64([2, 3])),
        *(move("BROADCAST_TO", x(*shape), to) for shape, to in [((2, 3), [2, 3]), ((1, 3), [0, 3]), ((7,), [9, 7])]),
        move("BROADCAST_TO", x(2, 1, 3, 1, 1, 2), [2, 1, 2, 2, 3, 1, 2, 2]),
        also=RARE + COMPLEX128,
    ),
    *table(
        INTEGER,
        *(
            op("BROADCAST_ARGS", given(a), given(b))
            for a, b in [([2, 1, 3], [4, 1]), ([1], [5, 0]), ([], [2, 3]), ([], []), ([7, 1], [7, 1])]
        ),
        op("BROADCAST_ARGS", given([3, 1], constant=True), given([2, 1, 4], constant=True)),
    ),
    *table(ALL, *(op("RANK", x(*shape), to=INT32) for shape in [(2, 3), (), (0, 3), (2, 1, 3, 1, 2)])),
    *table(RARE + COMPLEX128 + STRING + PLAIN_INT4, op("RANK", x(2, 3), to=INT32)),
    *table(
        FLOAT + PLAIN + INTEGER,
        *(op("MATRIX_DIAG", x(*shape)) for shape in [(2, 3), (5,), (1,), (2, 1, 2, 3), (0, 3)]),
    ),
    *table(
        NUMERIC,
        *(
            move("MATRIX_SET_DIAG", x(*shape), x(*shape[:-2], min(shape[-2:])))
            for shape in [(2, 3, 3), (3, 5), (5, 3), (1, 1), (2, 2, 2, 4), (2, 2, 4, 2), (0, 3, 3)]
        ),
        also=PLAIN,
    ),
]
