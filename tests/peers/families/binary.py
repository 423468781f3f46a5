"""Element-wise operators of two operands."""

from functools import partial

import numpy as np

from rows import (
    ACTIVATIONS,
    FLOAT,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGER,
    NUMERIC,
    PLAIN,
    PLAIN_INT8,
    PLAIN_INT16,
    QUANTIZED,
    SPAN,
    UINT8,
    UINT16,
    UINT32,
    Data,
    Indices,
    Node,
    Scale,
    Shape,
    Span,
    Type,
    const,
    given,
    op,
    table,
    x,
)

SHAPE_PAIRS = [
    ((2, 7), (2, 7)),
    ((2, 3, 3), (3,)),
    ((), ()),
    ((), (13,)),
    ((3, 5), ()),
    ((67,), (67,)),
    ((4, 1), (1, 5)),
    ((5,), (2, 3, 5)),
    ((1, 5, 4, 19), (1, 5, 4, 19)),
    ((2, 3, 4, 5), (2, 1, 1, 5)),
    ((1, 3, 4, 1), (1, 3, 4, 9)),
    ((2, 1, 4, 1), (1, 3, 1, 5)),
    ((2, 1, 3, 1, 2), (1, 2, 1, 4, 2)),
    ((2, 2, 3, 2, 3), (3, 1, 1)),
    ((0, 3), (0, 3)),
    ((2, 0, 3), (1, 3)),
]
OTHER = (-1, 4.5)
DIVISOR = (1, 4)
WIDE = (-30, 50)


def layouts(operator: str, left: Span = SPAN, right: Span = OTHER, **settings: object) -> list[Node]:
    """Every kind of broadcast, and a constant on either side."""
    binary = partial(op, operator, **settings)
    return [
        *(binary(x(*a, span=left), x(*b, span=right)) for a, b in SHAPE_PAIRS),
        binary(x(1, 2, 3, 3, span=left), const(3, span=right)),
        binary(const(3, 1, span=left), x(3, 5, span=right)),
        binary(x(3, 5, span=left), const(span=right)),
        binary(const(span=left), x(3, 5, span=right)),
        binary(x(3, 5, span=left), const(3, 5, span=right)),
    ]


def fused(operator: str, left: Span = (-5, 8), right: Span = OTHER, **settings: object) -> list[Node]:
    return [
        op(operator, x(4, 7, span=left), x(*shape, span=right), activation=activation, **settings)
        for activation in ACTIVATIONS
        for shape in [(4, 7), (7,)]
    ]


def scale_ratios(operator: str, **settings: object) -> list[Node]:
    binary = partial(op, operator, **settings)
    return [
        binary(x(5, 9, span=(-0.02, 0.03)), x(5, 9, span=WIDE)),
        binary(x(5, 9, span=WIDE), x(9, span=(-0.02, 0.03))),
        binary(x(5, 9, span=(0, 6)), x(5, 9, span=(-6, 0))),
        binary(x(5, 9), x(5, 9), scale=0.6),
        binary(x(5, 9), x(5, 9), scale=20),
    ]


def prelus(slope_type: Type | None = None) -> list[Node]:
    def prelu(shape: Shape, slopes: Shape, span: Span = (-0.5, 1.5), constant: bool = True) -> Node:
        return op("PRELU", x(*shape), Data(slopes, span, constant, stored_as=slope_type))

    return [
        *(prelu((1, 2, 3, 3), slopes) for slopes in [(1, 1, 3), (3,), (1,), (2, 3, 1)]),
        prelu((2, 5, 4, 19), (1, 1, 19), (0, 0.5)),
        prelu((2, 3, 4, 5), (3, 4, 5)),
        prelu((3, 7), (7,)),
        prelu((3, 7), (3, 7), constant=False),
        prelu((2, 3, 5), (5,), constant=False),
        prelu((0, 5), (5,)),
    ]


def floored(operator: str) -> list[Node]:
    """First every pair of signs, with and without a remainder."""
    return [
        op(operator, given([[7], [-7], [6], [-6], [0]]), given([3, -3, 1, 9])),
        op(operator, x(3, 7, span=(-12, 12)), x(7, span=(-4, -1))),
        *layouts(operator, (-12, 12), DIVISOR),
    ]


def squared_difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a - b) ** 2


# A double holds neither these nor their sums.
LARGE = given([2**60 + 1, -(2**60) - 3, 2**53 + 1, 7]), given([2**60 + 2, 2**31 + 1, 2**53, -(2**40)])
BITWISE = ["BITWISE_XOR", "RIGHT_SHIFT"]

ROWS = [
    *(row for name in ["ADD", "SUB", "MUL"] for row in table(NUMERIC, *layouts(name), *fused(name))),
    *(row for name in ["ADD", "SUB", "MUL"] for row in table(QUANTIZED, *scale_ratios(name))),
    *table(INT16, *(op(name, x(3, 5), x(5, span=OTHER), pot_scale_int16=False) for name in ["ADD", "SUB"])),
    *table(INT64, *(op(name, *LARGE) for name in ["ADD", "SUB", "MAXIMUM", "MINIMUM"])),
    *table(INT64, op("MUL", given([2**31 + 1, -(2**40) - 1]), given([2**31 + 3, 2**20 + 1]))),
    *table(INT32, op("ADD", given([2**30 + 1, -(2**24) - 1]), given([2**29 + 2, -2]))),
    *table(INT32, op("MUL", given([46339, -(2**24) - 1]), given([46337, 3]))),
    *table(
        FLOAT + QUANTIZED + INT32, *layouts("DIV", WIDE, DIVISOR, formula=np.divide), *fused("DIV", (-12, 24), DIVISOR)
    ),
    *table(FLOAT + QUANTIZED + INT32, op("DIV", x(3, 5, span=WIDE), x(3, 5, span=(-4, -1)), formula=np.divide)),
    *table(
        NUMERIC, *layouts("MAXIMUM", right=SPAN, scale=Scale.SAME), *layouts("MINIMUM", right=SPAN, scale=Scale.SAME)
    ),
    *table(FLOAT, *layouts("POW", (0.2, 3), (-1.5, 2.5))),
    *table(FLOAT, op("POW", given([-2, -1.5, -3, 0, 0, 2, -1]), given([2, 3, -1, 0, 2, 0.5, 0.5]))),
    *table(FLOAT, *(op("POW", x(3, 5), np.array(power, np.float32)) for power in [1, 2, 3])),
    *table(INT32, *layouts("POW", (-0.9, -0.2), (0.1, 0.9)), op("POW", given([0, 3, -3, 7]), given([0, 19, 0, 11]))),
    *table(FLOAT + INT8 + INT32, *layouts("SQUARED_DIFFERENCE", formula=squared_difference)),
    *table(INT8, *scale_ratios("SQUARED_DIFFERENCE", formula=squared_difference)),
    *table(FLOAT + INT8 + UINT8, *prelus()),
    # LiteRT reads the slopes of an int16 PRELU as int8, whatever their type.
    *table(INT16, *prelus(INT8[0])),
    *table(FLOAT + INT32, *floored("FLOOR_DIV"), also=PLAIN_INT8 + PLAIN_INT16),
    *table(FLOAT + INTEGER, *floored("FLOOR_MOD"), also=PLAIN_INT8 + PLAIN_INT16),
    *table(INT32, *(op(name, x(2), Indices([3, -2], rejected=[[3, 0]])) for name in ["DIV", "FLOOR_DIV", "FLOOR_MOD"])),
    *table(FLOAT, op("FLOOR_MOD", given([1, 0, 5.5, -1e-3]), given([0, 0, np.inf, 2]))),
    *table(FLOAT, op("FLOOR_DIV", given([1, 6, 0.3, -7.5]), given([0.1, 0.2, 0.1, 2.5]))),
    *table(INT32, op("FLOOR_DIV", given([2**31 - 1, -(2**31) + 1]), given([2, 3]))),
    *table(INT64, op("FLOOR_MOD", *LARGE)),
    *table(FLOAT + FLOAT64, *(op("ATAN2", x(*a), x(*a), formula=np.arctan2) for a, b in SHAPE_PAIRS if a == b)),
    *table(FLOAT + FLOAT64, op("ATAN2", given([0, 0, -0.0, 1, -1, np.inf]), given([0, -1, -1, 0, 0, np.inf]))),
    *table(INT32, *layouts("BITWISE_XOR", (-12, 12), (-12, 12)), also=PLAIN + UINT16 + UINT32),
    *table(INT32, *layouts("RIGHT_SHIFT", (-12, 12), (0, 0.6)), also=PLAIN + UINT16 + UINT32),
    *table(INT32 + PLAIN_INT8 + PLAIN_INT16, op("RIGHT_SHIFT", given([[-128], [127]]), given([-1, 7, 8, 16, 32, 99]))),
    *table(UINT32, *(op(name, given([[2**32 - 1], [2**31]]), given([1, 31, 32, 2**31])) for name in BITWISE)),
]
