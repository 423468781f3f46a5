"""Conversions that ignore quantization."""

from operator import methodcaller

import numpy as np
from numpy.typing import DTypeLike

from rows import (
    BFLOAT16,
    BOOL,
    COMPLEX,
    COMPLEX64,
    FLOAT,
    FLOAT64,
    HALVES,
    INT32,
    INT64,
    INTEGER,
    PLAIN,
    PLAIN_INT4,
    PLAIN_UINT8,
    QUANTIZED,
    UINT16,
    UINT32,
    UINT64,
    UNSIGNED,
    Data,
    Node,
    Row,
    Type,
    const,
    given,
    op,
    table,
    whole,
    x,
)

INTEGERS = PLAIN + INTEGER + UINT16 + UINT32
FLOATS = FLOAT + FLOAT64 + HALVES
CASTABLE = FLOATS + INTEGERS + BOOL + COMPLEX64
FRACTIONS = given([-2.5, -1.5, -0.9, -0.5, -0.0, 0.4, 0.5, 0.9, 1.5, 2.5, 100.5])
BEYOND = given([-np.inf, -6e4, -129, -1, 128, 256, 4e4, np.inf, np.nan])
FAR_BEYOND = given([-1e19, -(2.0**63), -(2.0**31), -3e9, 2.0**31, 3e9, 2.0**32, 2.0**63, 1e19])
HALF_BITS = given([0x3C00, 0xC248, 0, 0x4100])


def cast(values: Data, to: Type, **options: object) -> Node:
    return op("CAST", values, to=(to,), **options)


def limits(dtype: DTypeLike) -> Data:
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return given([low, low + 1, low // 3, 0, high // 3, high // 2 + 1, high - 1, high])


def bitcast(source: Type, to: Type, *shape: int) -> list[Row]:
    """To a wider type, the last axis is used up."""
    ratio = np.dtype(to.dtype).itemsize // np.dtype(source.dtype).itemsize
    return table((source,), op("BITCAST", x(*shape, *([ratio] if ratio > 1 else []), span=(-9, 12)), to=(to,)))


ROWS = [
    *table(CASTABLE, *(cast(x(2, 5, span=(-9, 12)), to) for to in CASTABLE if to not in BOOL)),
    *table(CASTABLE, cast(whole(2, 9, span=(-1, 1)), *BOOL)),
    *table(FLOATS + COMPLEX64, *(cast(each, to) for each in [FRACTIONS, BEYOND] for to in INTEGERS + BOOL)),
    *table(FLOAT + FLOAT64 + BFLOAT16, *(cast(FAR_BEYOND, to) for to in INTEGERS)),
    *table(FLOATS, *(cast(given([np.nan, -np.inf, -0.0, 1e-7, 6e-5, 1, np.inf]), to) for to in FLOATS)),
    *table(FLOAT + FLOAT64, *(cast(given([65504, 65519, 65520, -1e5, 1e-8, 3.3e38]), to) for to in HALVES)),
    *(Row(source, cast(limits(source.dtype), to)) for source in INTEGERS for to in CASTABLE),
    *table(COMPLEX64, cast(given([1j, 0, 2 - 1j]), *BOOL)),
    *table(FLOAT + INT64, *(cast(x(*shape), *INT32) for shape in [(), (67,), (2, 1, 3, 2, 3), (0, 3)])),
    *table(FLOAT, cast(const(3, 5), *INT32), cast(x(3, 5), *INT32, in_data_type="FLOAT32", out_data_type="INT32")),
    *table(QUANTIZED, cast(x(3, 5), *FLOAT), cast(x(3, 5), *INT32)),
    *table(PLAIN_INT4, *(cast(each, *FLOAT) for each in [x(3, 5), const(3, 5), x(4, 16), const()])),
    *table(FLOAT, *(cast(each, *PLAIN_INT4) for each in [x(3, 5, span=(-10, 10)), x(2, 4), FRACTIONS])),
    *(
        row
        for source, to in [
            *((source, to) for source in FLOAT + PLAIN + INTEGER for to in PLAIN_UINT8 + UINT16 + UINT32 + INT64),
            *zip(HALVES + FLOAT64 + UNSIGNED + COMPLEX, PLAIN + INTEGER + PLAIN, strict=True),
        ]
        for row in bitcast(source, to, 2, 3)
    ),
    *(row for shape in [(), (0, 3)] for pair in [INT32 + UINT16, UINT16 + INT32] for row in bitcast(*pair, *shape)),
    *table(UINT32, op("BITCAST", given([0x3F800000, 0xC0490FDB, 0, 0x7F800000]), to=FLOAT)),
    *table(UINT16, *(op("BITCAST", HALF_BITS, to=(to,), formula=methodcaller("view", to.dtype)) for to in HALVES)),
    *table(UINT64, op("BITCAST", given([0x3FF << 52, 0xC009 << 48]), to=FLOAT64)),
]
