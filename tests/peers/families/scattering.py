"""Operators that read or write at listed coordinates."""

import numpy as np

from rows import (
    ALL,
    BOOL,
    COMPLEX128,
    FLOAT,
    HALVES,
    INT8,
    INTEGER,
    PLAIN,
    PLAIN_INT4,
    PLAIN_INT8,
    PLAIN_UINT8,
    RARE,
    STRING,
    UINT8,
    Data,
    Indices,
    Node,
    Operand,
    const,
    int64,
    move,
    op,
    table,
    varying,
    x,
)

CORNERS = [[0, 0], [2, 3], [1, 2]]


def to_dense(indices: Operand, shape: Operand, values: Data, **options: object) -> Node:
    return move("SPARSE_TO_DENSE", indices, shape, values, const(), **options)


def update(values: Data, patch: Data, start: Operand) -> Node:
    return move("DYNAMIC_UPDATE_SLICE", values, patch, start)


ROWS = [
    *table(
        ALL,
        move("GATHER_ND", x(3, 4, 2), Indices(CORNERS, rejected=[[[3, 0], *CORNERS[1:]], [[1, -1], *CORNERS[1:]]])),
        move("GATHER_ND", x(3, 4), int64(CORNERS)),
        move("GATHER_ND", const(4, 3), Indices([[[3], [0]], [[1], [3]]], np.int16)),
        move("GATHER_ND", x(3, 4), Indices([2, 1], np.int64, rejected=[[2, 4], [2**32, 0]])),
        move("GATHER_ND", x(2, 1, 3, 2, 5), Indices([[1, 0, 2], [0, 0, 1]])),
        move("GATHER_ND", x(3, 4), np.zeros((0, 2), np.int32)),
        also=HALVES + PLAIN + STRING,
    ),
    *table(
        FLOAT + INTEGER + PLAIN_INT8 + PLAIN_UINT8 + BOOL,
        op("SCATTER_ND", Indices([[3], [0], [3]], rejected=[[[4], [0], [1]], [[-1], [0], [1]]]), x(3, 2), [4, 2]),
        op("SCATTER_ND", CORNERS, x(3), varying([3, 4], [4, 5], rejected=[[2, 4]])),
        op("SCATTER_ND", Indices([[[1, 0], [0, 2]], [[1, 2], [1, 0]]]), x(2, 2, 2, 3), [2, 3, 2, 3]),
        op("SCATTER_ND", Indices([[4], [1], [1], [1], [7]]), const(5), [9]),
        op("SCATTER_ND", Indices([1]), x(5), [2, 5]),
        op("SCATTER_ND", np.zeros((0, 1), np.int32), x(0, 2), [3, 2]),
    ),
    *table(
        FLOAT + INT8 + UINT8 + INTEGER,
        to_dense(Indices(CORNERS, rejected=[[[3, 0], *CORNERS[1:]], [[-1, 0], *CORNERS[1:]]]), [3, 4], x(3)),
        to_dense(Indices([4, 0, 2], np.int64), varying([5], [7], dtype=np.int64), x()),
        to_dense(Indices(2), [4], x(), validate_indices=True),
        to_dense([3, 1, 3], int64([5]), x(3)),
        to_dense(Indices([[1, 0, 2, 1], [0, 1, 0, 0]]), [2, 2, 3, 2], x(2)),
        to_dense(Indices([]), [3], x(0)),
        also=PLAIN_INT8 + PLAIN_UINT8,
    ),
    *table(
        ALL,
        update(x(3, 5), x(2, 2), varying([1, 2], [0, 0], [2, 9], [-1, -(2**31)])),
        update(x(7), x(3), int64([3])),
        update(x(1, 5, 2, 3), x(1, 1, 2, 3), varying([0, 3, 0, 0], [0, 2**32 + 1, 0, 0], dtype=np.int64)),
        update(const(2, 3, 4), x(1, 2, 3), varying([1, 1, 1], [0, 0, 0])),
        update(x(2, 2, 3, 2, 3), const(1, 2, 2, 1, 2), [1, 0, 1, 1, 0]),
        update(x(2, 3), x(2, 3), [1, 1]),
        update(x(2, 3), x(0, 2), [1, 1]),
        update(x(), x(), []),
        also=RARE + COMPLEX128 + PLAIN_INT4,
    ),
]
