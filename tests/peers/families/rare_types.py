"""Common operators in their less common types and ranks."""

from dataclasses import replace

import numpy as np
from ml_dtypes import int4

from families.convolution import USUAL
from families.softmax import softmax
from families.unary import gelu, logistic, tanh_gelu
from litert import Kernels
from rows import (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT,
    FLOAT16,
    HALVES,
    INT8,
    INT16,
    INT32,
    PLAIN,
    PLAIN_INT4,
    PLAIN_INT8,
    PLAIN_INT16,
    PLAIN_UINT8,
    QUANTIZED,
    RARE,
    SPAN,
    STRING,
    UINT8,
    UINT16,
    UINT32,
    Bias,
    Indices,
    Node,
    Shape,
    Span,
    Weights,
    const,
    move,
    op,
    table,
    weighted,
    x,
)

EVERY = RARE + COMPLEX128 + STRING + PLAIN_INT4
NARROW = HALVES + PLAIN
POSITIVE = (0.1, 2)
BORDER = [[1, 0], [1, 2]]


def pairs(operator: str, **settings: object) -> list[Node]:
    return [op(operator, x(*a), x(*b), **settings) for a, b in [((2, 7), (2, 7)), ((4, 1), (5,)), ((67,), ())]]


def singles(operator: str, span: Span = SPAN, **settings: object) -> list[Node]:
    return [op(operator, x(*shape, span=span), **settings) for shape in [(3, 7), (67,)]]


def delegated(*nodes: Node) -> list[Node]:
    """For what only LiteRT's XNNPACK delegate takes."""
    return [replace(node, kernels=[Kernels.XNNPACK]) for node in nodes]


def positive(operator: str, values: Shape, weights: Shape, count: int, **options: object) -> Node:
    """A sum that does not cancel, so that its last place means something."""
    return op(operator, x(*values, span=POSITIVE), Weights(weights, span=POSITIVE), Bias(count, POSITIVE), **options)


ROWS = [
    *table(
        EVERY,
        op("RESHAPE", x(3, 5), [5, -1]),
        op("EXPAND_DIMS", x(3, 3), 1),
        op("SQUEEZE", x(3, 1, 3)),
        op("SHAPE", x(2, 3), out_type="INT32", to=INT32),
    ),
    *table(RARE + STRING + PLAIN_INT4, op("SLICE", x(3, 5), [1, 1], [2, 3])),
    *table(RARE + STRING, op("STRIDED_SLICE", x(3, 5), [2, 0], [0, 5], [-1, 2])),
    *table(RARE + PLAIN_INT4, op("TRANSPOSE", x(3, 5), [1, 0]), op("TRANSPOSE", x(2, 3, 3), [1, 2, 0])),
    *table(NARROW + UINT32 + PLAIN_INT4, *(op("CONCATENATION", x(3, 3), x(3, 3), axis=axis) for axis in [1, 0])),
    *table(PLAIN + UINT32, op("PACK", x(2, 3), x(2, 3), values_count=2, axis=1)),
    *table(NARROW, op("UNPACK", x(2, 3, 2), num=3, axis=1, outputs=3)),
    *table(PLAIN, op("SPLIT", 1, x(2, 6), num_splits=2, outputs=2)),
    *table(PLAIN, op("SPLIT_V", x(2, 6), [1, 5], 1, num_splits=2, outputs=2)),
    *table(NARROW, op("PAD", x(2, 3), BORDER), op("PADV2", x(2, 3), BORDER, x())),
    *table(NARROW + PLAIN_INT4, op("GATHER", const(4, 6), Indices([3, 0, 3], rejected=[[4, 0, 0]]))),
    *table(
        STRING, *(op("GATHER", each, Indices([[3, 0]], rejected=[[[5, 0]], [[-1, 0]]])) for each in [x(5), const(5)])
    ),
    *table(weighted(INT8, int4), op("DEQUANTIZE", move("GATHER", Weights((4, 6)), Indices([3, 0])), to=FLOAT)),
    *table(PLAIN_INT8 + PLAIN_UINT8, op("DEPTH_TO_SPACE", x(1, 1, 2, 8), block_size=2)),
    *table(PLAIN_INT8 + PLAIN_UINT8, op("SPACE_TO_DEPTH", x(1, 2, 4, 2), block_size=2)),
    *table(NARROW + INT32 + UINT16 + UINT32 + BOOL, op("RESIZE_NEAREST_NEIGHBOR", x(1, 2, 3, 2), [3, 5])),
    *table(PLAIN, op("MAX_POOL_2D", x(1, 4, 4, 3), window=2, stride=2, padding="VALID")),
    *table(FLOAT16 + PLAIN_INT16, *pairs("ADD"), *pairs("ADD", activation="RELU6")),
    *table(FLOAT16 + PLAIN_INT16 + UINT32 + COMPLEX64, *pairs("MUL")),
    *table(NARROW, *pairs("MAXIMUM"), *pairs("MINIMUM")),
    *table(PLAIN_INT16, *singles("ABS")),
    *table(HALVES + PLAIN_INT8 + PLAIN_INT16, *singles("NEG")),
    *table(HALVES, *singles("FLOOR", (-20, 30)), *singles("ROUND", (-20, 30))),
    *table(HALVES, *singles("LOGISTIC", formula=logistic), *singles("TANH", formula=np.tanh)),
    *table(FLOAT16, *singles("SIN", formula=np.sin), *singles("COS", formula=np.cos)),
    *table(FLOAT16, *singles("GELU", formula=gelu), *singles("GELU", approximate=True, formula=tanh_gelu)),
    *table(FLOAT16, softmax(x(3, 5)), softmax(x(2, 67), 0.3)),
    *table(
        FLOAT16,
        *delegated(
            *(op(name, x(3, 7)) for name in ["ABS", "CEIL", "ELU", "EXP", "HARD_SWISH", "SQUARE"]),
            *(op(name, x(3, 7, span=(-4, 9))) for name in ["RELU", "RELU6", "RELU_N1_TO_1"]),
            *(op(name, x(3, 7, span=(2, 9))) for name in ["LOG", "SQRT", "RSQRT"]),
            *(node for name in ["SUB", "DIV", "SQUARED_DIFFERENCE"] for node in pairs(name)),
            *(op(name, x(3, 7, span=POSITIVE), [1]) for name in ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"]),
            op("LEAKY_RELU", x(3, 7), alpha=0.2),
            op("PRELU", x(1, 2, 3, 3), const(1, 1, 3)),
            op("SPLIT", 1, x(2, 6), num_splits=2, outputs=2),
            op("DEPTH_TO_SPACE", x(1, 1, 2, 8), block_size=2),
            op("AVERAGE_POOL_2D", x(1, 4, 4, 3, span=POSITIVE), window=2, stride=2, padding="VALID"),
            op("BATCH_MATMUL", x(2, 3, 4, span=POSITIVE), x(2, 4, 2, span=POSITIVE)),
            positive("FULLY_CONNECTED", (3, 4), (5, 4), 5),
            positive("CONV_2D", (1, 3, 4, 2), (3, 2, 2, 2), 3, **USUAL),
            positive("DEPTHWISE_CONV_2D", (1, 3, 4, 3), (1, 2, 2, 3), 3, depth_multiplier=1, **USUAL),
        ),
    ),
    *table(HALVES, op("ATAN2", x(3, 7), x(3, 7), formula=np.arctan2)),
    *table(PLAIN + BOOL, *(op(name, x(9, 2), [1]) for name in ["REDUCE_MAX", "REDUCE_MIN"])),
    *table(PLAIN_INT16 + BOOL, op("REDUCE_PROD", x(9, 2), [1])),
    *table(FLOAT16, *(op("QUANTIZE", x(3, 7), to=(to,), formula=np.asarray) for to in QUANTIZED)),
    # Quantized operators whose output has another type than their input.
    *table(INT8 + UINT8, softmax(x(3, 5), to=INT16)),
    *table(PLAIN_INT8, op("BATCH_MATMUL", x(2, 3, 4), x(2, 4, 5), to=INT32)),
    *table(INT16, op("BATCH_MATMUL", x(2, 3, 4), Weights((4, 5)))),
    *table(
        FLOAT + INT8 + INT32,
        *(op(name, x(2, 1, 2, 1, 2, 3), x(2, 1, 2, 1, 3)) for name in ["ADD", "SUB", "MUL"]),
        move("TRANSPOSE", x(2, 1, 3, 2, 2, 3), [5, 2, 0, 4, 1, 3]),
        move("REDUCE_MAX", x(2, 1, 3, 2, 2, 3), [2, 4]),
        move("RESHAPE", x(2, 1, 3, 2, 1, 1, 2, 1), [1, 2, 1, 3, 2, 2, 1]),
    ),
]
