"""Conversions to, from and between quantized types."""

from functools import partial

import numpy as np

from rows import (
    FLOAT,
    FLOAT16,
    INT8,
    INT8_PER_CHANNEL,
    INT16,
    QUANTIZED,
    UINT8,
    Node,
    Types,
    Weights,
    const,
    op,
    table,
    x,
)

SHAPES = [(3, 7), (), (67,), (1, 6, 5, 19), (2, 1, 3, 2, 3), (0, 3)]
dequantize = partial(op, "DEQUANTIZE", to=FLOAT, formula=np.asarray)


def quantize(to: Types) -> list[Node]:
    convert = partial(op, "QUANTIZE", to=to, formula=np.asarray)
    return [
        *(convert(x(*shape)) for shape in SHAPES),
        *(convert(x(5, 13), scale=scale) for scale in [0.75, 1, 20]),
        *(convert(x(5, 13, span=span)) for span in [(0, 255), (-1e-3, 0)]),
    ]


ROWS = [
    *table(FLOAT + QUANTIZED, *quantize(INT8), *quantize(INT16)),
    *table(FLOAT + INT8 + UINT8, *quantize(UINT8)),
    *table(QUANTIZED + FLOAT16, *(dequantize(x(*shape)) for shape in SHAPES)),
    *table(QUANTIZED + FLOAT16, *(dequantize(x(5, 13, span=span)) for span in [(0, 6e4), (-5e-5, 0)])),
    *table(QUANTIZED + FLOAT16, dequantize(const(3, 7))),
    *table(
        INT8_PER_CHANNEL, *(dequantize(Weights(*each)) for each in [((3, 7), 0), ((3, 4, 2), 1), ((1, 2, 2, 5), 3)])
    ),
    *table(INT8_PER_CHANNEL, dequantize(Weights((3, 5), 1, constant=False))),
]
