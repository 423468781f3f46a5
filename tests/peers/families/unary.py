"""Activations and other element-wise functions."""

import math
from functools import partial

import numpy as np

from rows import (
    FLOAT,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    INTEGER,
    QUANTIZED,
    SPAN,
    UINT8,
    Row,
    Scale,
    Span,
    Types,
    given,
    op,
    table,
    x,
)

SHAPES = [(3, 7), (), (67,), (2, 3, 5), (1, 6, 5, 19), (2, 1, 3, 2, 3), (0, 3)]
POSITIVE = (0.1, 5)
EXTREMES = given([-1e4, -100, -20, -6, -3, -1, -1e-3, 0, 1e-3, 1, 3, 6, 20, 100, 1e4])
TIES = given([-2.5, -1.5, -1, -0.5, -0.49999997, 0, 0.49999997, 0.5, 1, 1.5, 2.5, 3.5])


def unary(operator: str, types: Types, span: Span = SPAN, **settings: object) -> list[Row]:
    """Every rank; an input range much narrower than `span`; and an output range much wider than the results."""
    function = partial(op, operator, **settings)
    rows = table(types, *(function(x(*shape, span=span)) for shape in SHAPES))
    rows += table(types, function(x(5, 13, span=(span[0] / 8, span[1] / 8))))
    if "scale" not in settings:
        quantized = tuple(each for each in types if each.quantized)
        rows += table(quantized, function(x(5, 13, span=span), scale=12))
    return rows


def logistic(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-values))


def hard_swish(values: np.ndarray) -> np.ndarray:
    return values * np.clip(values + 3, 0, 6) / 6


def gelu(values: np.ndarray) -> np.ndarray:
    return values * (1 + np.vectorize(math.erf, otypes=[float])(values / math.sqrt(2))) / 2


def tanh_gelu(values: np.ndarray) -> np.ndarray:
    return values * (1 + np.tanh(math.sqrt(2 / math.pi) * (values + 0.044715 * values**3))) / 2


ROWS = [
    *unary("RELU", FLOAT + QUANTIZED),
    *unary("RELU6", FLOAT + QUANTIZED, (-4, 9)),
    *unary("RELU_N1_TO_1", FLOAT + INT8 + UINT8),
    *unary("RELU_0_TO_1", FLOAT + INT8 + UINT8, (-1, 2)),
    *unary("LOGISTIC", FLOAT + QUANTIZED, (-6, 7), scale=Scale.PROBABILITY, formula=logistic),
    *unary("TANH", FLOAT + QUANTIZED, scale=Scale.SIGNED_UNIT, formula=np.tanh),
    *unary("HARD_SWISH", FLOAT + INT8 + UINT8, (-5, 6), formula=hard_swish),
    *(row for alpha in [0.2, 0.0, 1.5, -0.5] for row in unary("LEAKY_RELU", FLOAT + QUANTIZED, alpha=alpha)),
    *unary("ELU", FLOAT + INT8),
    *unary("GELU", FLOAT + QUANTIZED, (-4, 3), formula=gelu),
    *unary("GELU", FLOAT + QUANTIZED, (-4, 3), approximate=True, formula=tanh_gelu),
    *unary("ABS", FLOAT + INT8 + INT16 + INT32),
    *unary("NEG", FLOAT + INTEGER),
    # LiteRT negates the stored integers, which is right only for one scale, a zero point of 0 and no -128.
    *table(INT8 + INT16, op("NEG", x(3, 7, span=(-3, 3)), scale=Scale.SAME)),
    *unary("EXP", FLOAT + INT8 + INT16, formula=np.exp),
    *unary("LOG", FLOAT + INT8 + INT16, POSITIVE, formula=np.log),
    *unary("SQRT", FLOAT + INT8 + INT16, (0, 5), formula=np.sqrt),
    *unary("RSQRT", FLOAT + INT8 + INT16, POSITIVE, formula=lambda values: values**-0.5),
    *unary("SQUARE", FLOAT),
    *(row for name in ["FLOOR", "CEIL", "ROUND"] for row in unary(name, FLOAT, (-20, 30))),
    *(row for name in ["SIN", "COS"] for row in unary(name, FLOAT, (-7, 10))),
    *table(FLOAT, *(op(name, TIES) for name in ["FLOOR", "CEIL", "ROUND"])),
    *table(FLOAT, *(op(name, given([-3e9, 8388607.5, 1e30])) for name in ["FLOOR", "CEIL", "ROUND"])),
    *table(FLOAT, *(op(name, EXTREMES) for name in ["LOGISTIC", "TANH", "ELU", "GELU", "HARD_SWISH", "RELU6"])),
    *table(FLOAT, *(op(name, x(40, span=(-300, 300))) for name in ["SIN", "COS"])),
    *table(FLOAT, *(op(name, given([-1, 0, 1, 4])) for name in ["LOG", "SQRT", "RSQRT"])),
    *table(FLOAT, op("EXP", given([-200, -80, 0, 1, 200])), op("LOG", given([1e-30, 1e-3, 1e3, 1e30]))),
    *table(INT64, op("NEG", given([2**60 + 1, -(2**53) - 1, 0]))),
    *unary("SIGN", FLOAT + FLOAT64 + INT32),
    *table(FLOAT + FLOAT64, op("SIGN", given([np.nan, -np.inf, -1e-30, -0.0, 0, 1e-30, np.inf]))),
]
