"""Sums and the like over segments, along an axis, or across tensors."""

from itertools import product

from rows import FLOAT, INT32, INT64, INTEGER, Indices, Node, const, given, op, table, varying, x

UNSORTED = [f"UNSORTED_SEGMENT_{name}" for name in ["SUM", "PROD", "MAX", "MIN"]]


def unsorted_segments(operator: str) -> list[Node]:
    return [
        op(operator, x(5, 3), Indices([2, 0, -1, 1, 0], rejected=[[3, 0, 0, 1, 2]]), 3),
        # A segment that nothing falls into holds the operation's identity.
        op(operator, x(3), [1, 0, 1], varying(2, 4, rejected=[1, -1])),
        op(operator, x(2, 3, 2, 2), Indices([[0, 1, 2], [2, 2, 0]]), [3]),
        op(operator, x(2, 3), [[1, 0, 1], [0, 0, 1]], 2),
        op(operator, x(4, 19), [1, 0, 1, 0], 2),
        op(operator, x(2, 3), Indices(0), 1),
        op(operator, x(0, 3), Indices([]), 2),
        op(operator, x(2, 3), [-1, -1], 0),
    ]


ROWS = [
    *table(
        FLOAT + INT32,
        op("SEGMENT_SUM", x(4, 3), varying([0, 0, 1, 2], [0, 1, 1, 1], rejected=[[0, 1, 0, 1], [-1, 0, 0, 1]])),
        op("SEGMENT_SUM", x(6), [0, 1, 1, 1, 2, 2]),
        op("SEGMENT_SUM", x(3, 2, 19), [0, 0, 0]),
        op("SEGMENT_SUM", const(3, 2), [0, 1, 2]),
        op("SEGMENT_SUM", x(0, 3), Indices([])),
        *(node for name in UNSORTED for node in unsorted_segments(name)),
    ),
    *table(
        FLOAT + INTEGER,
        *(
            op("CUMSUM", x(2, 4, 3), axis, exclusive=exclusive, reverse=reverse)
            for axis, exclusive, reverse in product([1, 0, -1], [False, True], [False, True])
        ),
        op("CUMSUM", x(2, 4, 3), varying(0, -1, rejected=[3, -4])),
        *(op("CUMSUM", x(*shape), axis) for shape, axis in [((67,), [0]), ((2, 1, 3, 2, 2), 2), ((0, 3), 1)]),
        op("CUMSUM", x(3, 1), 1, exclusive=True),
    ),
    *table(INT64, op("CUMSUM", given([2**60, 1, 2]), 0)),
    *table(
        FLOAT + INT32,
        *(op("ADD_N", *[x(*shape)] * count) for shape, count in [((2, 7), 3), ((), 2), ((67,), 9), ((0, 3), 2)]),
        op("ADD_N", x(2, 1, 3, 2, 2), const(2, 1, 3, 2, 2)),
    ),
]
