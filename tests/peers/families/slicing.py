"""Operators that select elements."""

from functools import partial

import numpy as np

from rows import ALL, Data, Indices, Node, Scale, const, int64, op, table, x

move = partial(op, scale=Scale.SAME)


def strided(values: Data, begin: list[int], end: list[int], strides: list[int] | None = None, **masks: int) -> Node:
    return move("STRIDED_SLICE", values, begin, end, strides or [1] * len(begin), **masks)


ROWS = table(
    ALL,
    move("SLICE", x(3, 5), [1, 1], [2, 3]),
    move("SLICE", x(7), [2], [-1]),
    move("SLICE", x(2, 3), [0, 0], [-1, -1]),
    move("SLICE", x(3, 4, 5), int64([1, 0, 2]), int64([1, -1, 2])),
    move("SLICE", x(2, 5, 4, 19), [0, 1, 1, 2], [2, 3, 2, 17]),
    move("SLICE", x(2, 3, 2, 3, 4), [1, 0, 0, 1, 1], [1, 2, -1, 2, 2]),
    move("SLICE", x(3, 4), [1, 2], [2, 0]),
    move("SLICE", x(3, 4), [3, 0], [-1, 4]),
    move("SLICE", x(0, 4), [0, 1], [0, 2]),
    strided(x(3, 5), [1, 0], [3, 5], [1, 2]),
    strided(x(3, 5), [2, 3], [1, 1], [-1, -2], begin_mask=2, end_mask=1),
    strided(x(2, 3, 2), [0, 0, 1], [0, 0, 2], ellipsis_mask=1, new_axis_mask=2, shrink_axis_mask=4),
    strided(x(9), [-7], [-1], [3]),
    strided(x(9), [-20], [20]),
    strided(x(9), [20], [-20], [-2]),
    strided(x(9), [0], [0], [-1], begin_mask=1, end_mask=1),
    strided(x(9), [7], [2], [-3]),
    strided(x(9), [2], [8], [20]),
    strided(x(9), [5], [2]),
    strided(x(9), [2], [5], [-1]),
    strided(x(9), [4], [5], shrink_axis_mask=1),
    strided(x(9), [-1], [0], shrink_axis_mask=1),
    strided(x(3, 4, 5), [1], [3]),
    strided(x(3, 4, 5), [1, 1, 1], [2, 3, 4], begin_mask=5),
    strided(x(3, 4, 5), [1, 1, 1], [2, 3, 4], end_mask=6),
    strided(x(3, 4, 5), [0, -2, 0], [0, -1, 0], begin_mask=5, end_mask=5, shrink_axis_mask=2),
    strided(x(3, 4, 5), [2, 1, 3], [3, 2, 4], shrink_axis_mask=7),
    strided(x(3, 4, 5), [1, 1], [2, 3], begin_mask=1, shrink_axis_mask=1),
    strided(x(2, 3, 4, 5), [0, 1], [0, 4], [1, 2], ellipsis_mask=1),
    strided(x(2, 3, 4, 5), [1, 0, 4], [2, 0, 0], [1, 1, -1], ellipsis_mask=2),
    strided(x(3, 4), [1, 0], [3, 0], ellipsis_mask=2),
    strided(x(3, 4), [0, 1, 0, 1], [0, 3, 0, 4], new_axis_mask=5),
    strided(x(3, 4), [0, 0], [0, 0], ellipsis_mask=1, new_axis_mask=2),
    strided(x(3, 4), [0, 1], [0, 2], new_axis_mask=1, shrink_axis_mask=2),
    strided(x(4, 6), [1, 2], [2, 3], offset=True),
    strided(x(1, 6, 7, 5), [0, 1, 0, 0], [1, 6, 7, 5], [1, 2, 2, 1]),
    strided(x(1, 3, 4, 3), [0, 0, 0, 0], [0, 0, 0, 0], [1, 1, 1, -1], begin_mask=15, end_mask=15),
    strided(x(2, 3, 2, 4, 3), [0, 2, 0, 1, 0], [2, 0, 1, 4, 3], [1, -1, 1, 2, 2]),
    strided(x(0, 4), [0, 1], [0, 3]),
    move("GATHER", x(4, 3), Indices([3, 0, 3])),
    move("GATHER", x(4, 3), Indices([3, 0], rejected=[[4, 0], [0, -1], [2**31 - 1, 0]])),
    move("GATHER", x(2, 3, 2), Indices([[2, 0], [1, 1]], rejected=[[[3, 0], [1, 1]]]), axis=1, batch_dims=1),
    move("GATHER", x(4, 3), Indices([1, 2], np.int64, rejected=[[4, 0], [2**32 + 1, 0]])),
    move("GATHER", x(4, 3), Indices([1, 2], np.int16)),
    move("GATHER", const(6, 5), Indices([[5, 0, 2], [1, 1, 4]])),
    move("GATHER", x(5), Indices(3)),
    move("GATHER", x(3, 4, 2), 2, axis=1),
    move("GATHER", x(3, 4, 5), [4, 0, 1, 1], axis=-1),
    move("GATHER", x(3, 4, 2), int64([[3, 0], [1, 2]]), axis=1),
    move("GATHER", x(2, 1, 3, 4, 2), Indices([3, 1]), axis=3),
    move("GATHER", x(3, 4), Indices([3, 0, 1]), axis=1, batch_dims=1),
    move("GATHER", x(2, 3, 4, 2), Indices([[3, 0, 1], [2, 2, 0]]), axis=2, batch_dims=1),
    move("GATHER", x(2, 2, 4), Indices([[[3], [0]], [[1], [2]]]), axis=2, batch_dims=2),
    move("GATHER", x(2, 4, 3), [[3, 0], [1, 2]], axis=1, batch_dims=-1),
    move("GATHER", x(4, 3), Indices([])),
    move("GATHER", x(4, 0), Indices([1, 2])),
)
