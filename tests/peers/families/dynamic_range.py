"""Float activations with integer weights. LiteRT rounds the activations to int8 first, which shows in the result."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from ml_dtypes import int4

from families.convolution import GEOMETRIES, LOUD, SIZE, conv, depthwise, transposed
from families.matmul import dense, matmul
from rows import ACTIVATIONS, FLOAT, Bias, Node, Shape, Weights, by_channel, given, op, table, weighted, x

INT8_WEIGHTS = weighted(FLOAT, np.int8)
INT4_WEIGHTS = weighted(FLOAT, int4)
PER_TENSOR = INT8_WEIGHTS + INT4_WEIGHTS
BLOCKWISE = weighted(FLOAT, int4, 32) + weighted(FLOAT, int4, 16)
# Rows of unlike ranges, which a scale for the whole tensor would round otherwise, and one of zeros.
UNEVEN = given([[0.011, -0.023, 0.037, 0.003], [0, 0, 0, 0], [5.3, 1.7, 9.1, 2.9], [-3.1, -0.7, -1.9, -4.3]])


def round_to_int8(values: np.ndarray, axes: Shape, asymmetric: bool) -> np.ndarray:
    """Gives the values along `axes` one scale, and returns what their int8 form stands for."""
    low, high = values.min(axes, keepdims=True, initial=0), values.max(axes, keepdims=True, initial=0)
    scale = (high - low) / 255 if asymmetric else np.maximum(high, -low) / 127
    scale = np.where(scale > 0, scale, 1)
    zero_point = np.rint(-128 - low / scale) * asymmetric
    return (np.clip(np.rint(values / scale + zero_point), -128, 127) - zero_point) * scale


def by_row(node: Node, asymmetric: bool) -> Node:
    axis = -2 if node.options.get("adj_x") else -1
    options = {**node.options, "asymmetric_quantize_inputs": asymmetric}
    return replace(node, options=options, rounding=partial(round_to_int8, axes=(axis,), asymmetric=asymmetric))


def by_image(nodes: list[Node], asymmetric: bool = True) -> list[Node]:
    return [replace(node, rounding=partial(round_to_int8, axes=(1, 2, 3), asymmetric=asymmetric)) for node in nodes]


def blockwise(node: Node, asymmetric: bool = True) -> Node:
    """The rounding is asymmetric, whatever the option says."""
    rounding = by_row(node, True).rounding
    return replace(by_row(node, asymmetric), rounding=rounding)


DENSE = [
    dense(x(3, 6), 5, 6),
    dense(UNEVEN, 3, 4),
    *(dense(x(4, 4, span=(-9, 12)), 5, 4, activation=each) for each in ACTIVATIONS),
    *(dense(x(2, 3, 4), 5, 4, keep_num_dims=keep) for keep in [True, False]),
    *(dense(x(rows, depth), units, depth) for rows, depth, units in [(1, 67, 33), (9, 64, 8), (5, 300, 1), (0, 4, 5)]),
    op("FULLY_CONNECTED", x(3, 4), Weights((5, 4)), None),
]
PRODUCTS = [
    *(matmul((2, 3, 7), (7, 5), *flags, constant=True) for flags in product([False, True], repeat=2)),
    matmul((2, 3, 7), (2, 7, 5), constant=True),
    matmul((2, 1, 3, 4), (3, 4, 2), constant=True),
    matmul((1, 67), (67, 9), constant=True),
]
CONVOLUTIONS = [
    conv(x(2, 3, 3, 2), (3, 2, 2, 2)),
    *(conv(x(1, 3, 4, 2, span=LOUD), (3, 2, 2, 2), activation=each) for each in ACTIVATIONS),
    *(conv(x(2, *SIZE, 3), (5, *window, 3), **options) for window, options in GEOMETRIES[::3]),
    conv(x(2, 3, 5, 67), (33, 1, 1, 67)),
    conv(x(1, 4, 4, 3, span=(1, 5)), (5, 3, 3, 3)),
]
DEPTHWISE = [
    depthwise(x(2, 3, 3, 3), (2, 2)),
    *(depthwise(x(1, 3, 4, 3, span=LOUD), (3, 3), activation=each) for each in ACTIVATIONS),
    *(depthwise(x(2, *SIZE, 5), window, **options) for window, options in GEOMETRIES[::3]),
    depthwise(x(2, 5, 6, 3), (3, 2), 2, stride=2),
    depthwise(x(1, 5, 4, 35, span=(1, 5)), (3, 3)),
]
TRANSPOSED = [
    transposed(x(2, 2, 2, 2), (3, 2, 2, 2), (4, 4), stride=2),
    transposed(x(1, 2, 2, 2), (3, 2, 2, 2), (3, 3), biased=False, padding="VALID"),
    *(transposed(x(1, 3, 3, 2, span=LOUD), (3, 3, 3, 2), (3, 3), activation=each) for each in ACTIVATIONS),
    transposed(x(2, 3, 4, 17), (9, 3, 3, 17), (5, 7), stride=2),
]

ROWS = [
    *table(
        PER_TENSOR + by_channel(PER_TENSOR),
        *(by_row(node, asymmetric) for node in DENSE for asymmetric in [False, True]),
        also=weighted(FLOAT, np.uint8),
    ),
    # With asymmetric rounding, LiteRT would keep the sums of the first run's weights.
    *table(INT8_WEIGHTS, by_row(op("FULLY_CONNECTED", x(3, 4), Weights((5, 4), constant=False), Bias(5)), False)),
    *table(
        BLOCKWISE,
        *(blockwise(dense(x(2, 64), 4, 64), asymmetric) for asymmetric in [True, False]),
        blockwise(dense(x(2, 3, 96), 7, 96, keep_num_dims=True)),
        blockwise(dense(x(2, 64), 6, 64, activation="RELU")),
        blockwise(op("FULLY_CONNECTED", x(1, 32), Weights((17, 32)), None)),
    ),
    *table(INT8_WEIGHTS, *(by_row(node, asymmetric) for node in PRODUCTS for asymmetric in [False, True])),
    *table(
        by_channel(INT8_WEIGHTS),
        *(by_row(op("BATCH_MATMUL", x(2, 3, 7), Weights((7, 5), 1)), each) for each in [False, True]),
        *(by_row(op("BATCH_MATMUL", x(2, 3, 7), Weights((5, 7)), adj_y=True), each) for each in [False, True]),
    ),
    *table(PER_TENSOR, *by_image(CONVOLUTIONS, asymmetric=False), also=weighted(FLOAT, np.uint8)),
    *table(by_channel(PER_TENSOR), *by_image([*CONVOLUTIONS, conv(x(2, 3, 3, 4), (6, 2, 2, 2))])),
    *table(by_channel(INT8_WEIGHTS), *by_image(DEPTHWISE + TRANSPOSED)),
    *table(INT8_WEIGHTS, *by_image(TRANSPOSED)),
]
