"""Conversions to, from and between quantized types."""

from functools import partial

import numpy as np
from ml_dtypes import int4

from rows import (
    FLOAT,
    FLOAT16,
    INT4,
    INT8,
    INT8_PER_CHANNEL,
    INT16,
    QUANTIZED,
    UINT8,
    Node,
    Type,
    Types,
    Weights,
    by_channel,
    const,
    given,
    op,
    table,
    weighted,
    x,
)

SHAPES = [(3, 7), (), (67,), (1, 6, 5, 19), (2, 1, 3, 2, 3), (0, 3)]
WIDE = (Type("quantized int32", np.int32, quantized=True),)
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
    *table(FLOAT, *(op("QUANTIZE", x(*shape), to=INT4, scale=0.9, formula=np.asarray) for shape in SHAPES if shape)),
    *table(INT4, *(dequantize(each) for each in [x(3, 7), const(3, 7), x(4, 16), const()])),
    *table(weighted(INT8 + INT8_PER_CHANNEL, int4), dequantize(Weights((3, 5, 3), 1))),
    *table(FLOAT, *(op("QUANTIZE", x(3, 4, 5), to=(to,), formula=np.asarray) for to in by_channel(QUANTIZED))),
    *table(
        FLOAT,
        *(dequantize(op("QUANTIZE", x(3, 4, 5), to=(to,), formula=np.asarray)) for to in by_channel(INT8 + UINT8)),
    ),
    *table(INT16, op("QUANTIZE", x(3, 7), to=WIDE, scale=5000, formula=np.asarray)),
    *table(WIDE, *quantize(INT8)[:2], *quantize(INT16)[:2]),
    *table(
        FLOAT,
        *(
            op("FAKE_QUANT", x(5, 9), min=low, max=high, num_bits=bits)
            for low, high, bits in [(-1, 2.1, 8), (-1.3, 2, 4), (-3, 3.3, 16), (0.5, 2, 8), (-2, -0.5, 3), (-1, 2, 2)]
        ),
        *(op("FAKE_QUANT", x(*shape), min=-1, max=2.1, num_bits=8) for shape in SHAPES),
        # Halfway between two levels, with a zero point that is halfway too.
        op("FAKE_QUANT", given([-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]), min=-2.5, max=4.5, num_bits=3),
    ),
]
