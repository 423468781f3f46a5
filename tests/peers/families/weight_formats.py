"""Weights of other widths than eight bits, shuffled weights, and weights that are stored after the flatbuffer."""

from dataclasses import replace

import numpy as np
from ml_dtypes import int4
from numpy.typing import DTypeLike

from families.convolution import LOUD, USUAL, conv, depthwise
from families.matmul import dense
from families.mediapipe import transpose_bias
from rows import (
    FLOAT,
    INT8,
    INT8_PER_CHANNEL,
    INT16,
    INT16_PER_CHANNEL,
    PER_CHANNEL,
    STRING,
    UINT8,
    Bias,
    Node,
    Weights,
    const,
    move,
    op,
    table,
    weighted,
    x,
)

FOUR_BIT = weighted(INT8 + INT16 + PER_CHANNEL, int4)
# Both put the zero point at 128, which the shuffled kernel assumes.
CENTRED, CENTRED_WEIGHTS = (-2.56, 2.54), (-1.28, 1.27)


def affine(values: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return values @ weights.T + bias


def shuffled(rows: int, depth: int, units: int) -> Node:
    operands = x(rows, depth, span=CENTRED), Weights((units, depth), span=CENTRED_WEIGHTS, shuffled=True), Bias(units)
    format_name = "SHUFFLED4x16INT8"
    return op(
        "FULLY_CONNECTED", *operands, weights_format=format_name, to=INT16, workspace=(rows, depth), formula=affine
    )


def biased(dtype: DTypeLike) -> dict[str, str]:
    return {"quantized_bias_type": np.dtype(dtype).name.upper()}


ROWS = [
    *table(
        FOUR_BIT,
        dense(x(3, 5), 3, 5),
        dense(x(4, 4, span=LOUD), 5, 4, activation="RELU6"),
        dense(x(2, 67), 33, 67),
        conv(x(1, 3, 4, 3), (3, 3, 3, 3)),
        conv(x(2, 5, 6, 17), (9, 2, 2, 17), stride=2, activation="RELU"),
        conv(x(1, 3, 3, 4), (6, 2, 2, 2)),
    ),
    *table(
        weighted(INT8 + INT8_PER_CHANNEL, int4),
        depthwise(x(1, 3, 4, 3), (3, 3)),
        depthwise(x(2, 5, 6, 5), (3, 2), 2, stride=2, activation="RELU"),
    ),
    *table(
        weighted(INT16 + INT16_PER_CHANNEL, np.int16),
        *(dense(x(3, depth), 5, depth, formula=affine, **biased(np.int64)) for depth in [4, 67]),
    ),
    *table(
        INT16 + INT16_PER_CHANNEL,
        *(
            node
            for dtype in [np.int32, np.int64]
            for node in [
                op("FULLY_CONNECTED", x(3, 4), Weights((5, 4)), Bias(5, dtype=dtype), **biased(dtype)),
                op(
                    "TRANSPOSE_CONV",
                    *([1, 3, 3, 3], Weights((3, 2, 2, 2)), x(1, 3, 3, 2), Bias(3, dtype=dtype)),
                    **USUAL | biased(dtype),
                ),
            ]
        ),
    ),
    *table(UINT8, dense(x(3, 4), 5, 4, to=INT16), *(shuffled(*each) for each in [(1, 32, 8), (4, 48, 12), (4, 16, 4)])),
    *table(
        FLOAT + INT8_PER_CHANNEL + weighted(INT8, int4),
        dense(x(3, 5), 3, 5, appended=True),
        conv(x(1, 3, 4, 2), (3, 2, 2, 2), appended=True),
    ),
    *table(FLOAT + STRING, move("GATHER", const(4), [3, 0], appended=True)),
    *table(FLOAT, replace(transpose_bias(x(1, 2, 2, 3), Weights((2, 2, 2, 3)), Bias(2), (2, 2)), appended=True)),
]
