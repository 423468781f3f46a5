"""Reductions over constant axes."""

import numpy as np

from rows import (
    BOOL,
    FLOAT,
    INT8,
    INT16,
    INT64,
    INTEGER,
    NUMERIC,
    QUANTIZED,
    SPAN,
    Data,
    Node,
    Scale,
    Span,
    given,
    op,
    table,
    x,
)

AXES = [
    ((3, 4), [1]),
    ((3, 4), [0]),
    ((7,), 0),
    ((2, 3, 2), [0, 1, 2]),
    ((2, 3, 4), [-1]),
    ((2, 3, 4), [2, 0]),
    ((2, 3, 4), [1, -2, 1]),
    ((2, 1, 4), [1]),
    ((2, 3), []),
    ((), []),
    ((2, 3, 4, 19), [1, 2]),
    ((2, 3, 2, 3, 2), [1, 3]),
    ((0, 3), [1]),
]
FORMULAS = {"MEAN": np.mean, "SUM": np.sum, "REDUCE_MAX": np.max, "REDUCE_MIN": np.min, "REDUCE_PROD": np.prod}


def reduce(operator: str, values: Data, axes: list[int] | int, keep: bool = False, **settings: object) -> Node:
    def formula(real: np.ndarray, listed: np.ndarray) -> np.ndarray:
        return FORMULAS[operator](real, axis=tuple({axis % real.ndim for axis in listed.flat}), keepdims=keep)

    return op(operator, values, axes, keep_dims=keep, formula=formula, **settings)


def reductions(operator: str, span: Span = SPAN, **settings: object) -> list[Node]:
    return [
        reduce(operator, x(*shape, span=span), axes, keep, **settings) for shape, axes in AXES for keep in [False, True]
    ]


def verdicts(operator: str, share: float) -> list[Node]:
    """Unless most values are the identity, every result is its opposite."""
    return [
        op(operator, Data(shape, share=share), axes, keep_dims=keep)
        for shape, axes in [*AXES, ((3, 0), [1])]
        for keep in [False, True]
    ]


ROWS = [
    *table(NUMERIC, *reductions("MEAN"), *reductions("SUM")),
    *table(NUMERIC, *reductions("REDUCE_MAX", (-5, 1), scale=Scale.SAME)),
    *table(NUMERIC, *reductions("REDUCE_MIN", (-1, 5), scale=Scale.SAME)),
    *table(FLOAT + INT8 + INT16, *reductions("REDUCE_PROD", (0.6, 1.4))),
    *table(INTEGER, *reductions("REDUCE_PROD", (-0.3, -0.1))),
    *table(
        FLOAT + QUANTIZED,
        reduce("MEAN", x(1, 7, 7, 35), [1, 2], keep=True, scale=Scale.SAME),
        reduce("MEAN", x(1, 20, 20, 3, span=(0, 6)), [1, 2]),
        reduce("MEAN", x(5, 300), [1], scale=12),
        reduce("SUM", x(5, 300), [1]),
        reduce("SUM", x(13, 2), [1], scale=Scale.SAME),
    ),
    # Reducing nothing gives the operation's identity.
    *table(FLOAT + INTEGER, *(op(name, x(3, 0), [1]) for name in ["SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"])),
    *table(
        INT64,
        *(op(name, given([2**60 + 1, 2**60 + 2, 2**60 + 4]), [0]) for name in ["SUM", "REDUCE_MAX", "REDUCE_MIN"]),
    ),
    *table(BOOL, *verdicts("REDUCE_ANY", 0.15), *verdicts("REDUCE_ALL", 0.85)),
]
