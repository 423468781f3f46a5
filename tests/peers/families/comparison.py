"""Operators that make booleans, or choose by them."""

from dataclasses import replace

import numpy as np

from families.binary import LARGE, SHAPE_PAIRS
from rows import (
    ALL,
    BFLOAT16,
    BOOL,
    FLOAT,
    FLOAT16,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGER,
    PLAIN_INT8,
    PLAIN_INT16,
    PLAIN_UINT8,
    RARE,
    STRING,
    UINT8,
    UINT32,
    Data,
    Node,
    Shape,
    const,
    given,
    mask,
    move,
    op,
    table,
    whole,
    x,
)

ORDERINGS = {"LESS": np.less, "LESS_EQUAL": np.less_equal, "GREATER": np.greater, "GREATER_EQUAL": np.greater_equal}
COMPARISONS = ORDERINGS | {"EQUAL": np.equal, "NOT_EQUAL": np.not_equal}
FEW = (-1.4, 1.4)
SPECIAL = given([[np.nan], [-np.inf], [-0.0], [np.inf]]), given([np.nan, -np.inf, 0, 1, np.inf])
# In eight bits these have the scales 1/16 and 1/8, so that whole numbers are exact in both.
UNLIKE = whole(9, 1, span=(-2, 255 / 16 - 2)), whole(9, span=(-9, 255 / 8 - 9))
TEXTS = [(x(12, 1), x(12)), (given(""), given(["a", ""])), (given(["naïve", "naive"]), given("naïve"))]


def compare(operator: str, left: Data, right: Data) -> Node:
    return op(operator, left, right, to=BOOL, formula=COMPARISONS[operator])


def comparisons(operator: str) -> list[Node]:
    return [
        *(compare(operator, whole(*a, span=FEW), whole(*b, span=FEW)) for a, b in SHAPE_PAIRS),
        compare(operator, whole(4, 9), replace(whole(9), constant=True)),
    ]


def selections(operator: str, *shapes: tuple[Shape, Shape, Shape]) -> list[Node]:
    return [
        *(move(operator, mask(*condition), x(*a), x(*b)) for condition, a, b in shapes),
        *(move(operator, mask(*each), x(*each), x(*each)) for each in [(2, 7), (), (67,), (2, 1, 3, 2, 3), (0, 3)]),
        *(move(operator, replace(given(each), stored_as=BOOL[0]), x(2, 3), x(2, 3)) for each in [False, True]),
        move(operator, mask(3, 3, constant=True), const(3, 3), x(3, 3)),
    ]


def where(condition: Data) -> Node:
    return op("WHERE", condition, to=INT64, runs=2)


ROWS = [
    *(row for name in COMPARISONS for row in table(FLOAT + INT8 + UINT8 + INTEGER, *comparisons(name), also=FLOAT16)),
    *(row for name in ORDERINGS for row in table(INT16, *comparisons(name), also=PLAIN_INT16)),
    *(row for name in ["LESS", "GREATER"] for row in table((), *comparisons(name), also=BFLOAT16)),
    *table(BOOL, *comparisons("EQUAL"), also=INT16 + PLAIN_INT16 + STRING),
    *table(BOOL, *comparisons("NOT_EQUAL"), also=INT16 + STRING),
    *table(STRING, *(compare(name, *pair) for name in ["EQUAL", "NOT_EQUAL"] for pair in TEXTS)),
    *table(FLOAT + FLOAT16, *(compare(name, *SPECIAL) for name in COMPARISONS)),
    *table(INT8 + UINT8, *(compare(name, *UNLIKE) for name in COMPARISONS)),
    *table(FLOAT + INT8 + UINT8, *(compare(name, x(5, 13), x(5, 13)) for name in ORDERINGS)),
    *table(INT64, *(compare(name, *LARGE) for name in COMPARISONS)),
    *table(BOOL, *(op("LOGICAL_AND", x(*a), x(*b)) for a, b in SHAPE_PAIRS)),
    # A random scalar is otherwise true.
    *table(BOOL, *(op("LOGICAL_OR", Data(a, share=0.3), Data(b, share=0.3)) for a, b in SHAPE_PAIRS)),
    *table(BOOL, *(op("LOGICAL_NOT", x(*shape)) for shape in [(3, 7), (), (67,), (2, 1, 3, 2, 3), (0, 3)])),
    # SELECT matches a condition of rank 1 with the first axis, and SELECT_V2 with the last.
    *table(ALL, *selections("SELECT", ((5,), (5, 5), (5, 5)), ((4,), (4, 2, 3), (4, 2, 3))), also=RARE),
    *table(
        ALL,
        *selections(
            "SELECT_V2",
            ((5,), (5, 5), (5, 5)),
            ((4, 1), (1, 5), ()),
            ((3, 7), (), (7,)),
            ((2, 1, 3, 1, 2), (2, 1, 4, 1), (4, 2)),
            ((1, 3), (2, 0, 3), (3,)),
        ),
        also=RARE,
    ),
    *table(
        BOOL + FLOAT + INT32,
        *(where(whole(*shape, span=FEW)) for shape in [(3, 7), (13,), (2, 3, 5), (67,), (2, 1, 3, 2, 3), (0, 3)]),
        where(given([[0, 0], [0, 0]])),
        where(given([[1, 1], [1, 1]])),
        where(given([[0, 1], [1, 0]], constant=True)),
        also=INT64 + PLAIN_INT8 + PLAIN_UINT8 + UINT32,
    ),
    *table(FLOAT, where(given([np.nan, -0.0, 1e-30, 0, -np.inf]))),
]
