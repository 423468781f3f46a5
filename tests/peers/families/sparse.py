"""Pruned weights, which are stored without their zeros."""

import numpy as np

from families.convolution import USUAL
from families.dynamic_range import INT8_WEIGHTS, by_row
from families.weight_formats import affine
from rows import FLOAT, FLOAT16, INT8, INT8_PER_CHANNEL, Bias, Node, Shape, Weights, by_channel, move, op, table, x
from sparsity import Sparsity

SCATTERED = Sparsity("dc")
LAYOUTS = [
    ((4, 6), SCATTERED),
    ((4, 8), Sparsity("dc", (1, 4), index_type="Uint8")),
    ((6, 6), Sparsity("dc", (2, 3), index_type="Uint16")),
    ((4, 6), Sparsity("cc")),
    ((4, 6), Sparsity("cd")),
    ((4, 6), Sparsity("dd")),
    ((4, 6), Sparsity("dc", order=(1, 0))),
    ((8, 3), Sparsity("dc", (2, 1))),
    ((6, 4), Sparsity("cc", (2, 2), order=(1, 0))),
    ((13,), Sparsity("c")),
    ((3, 4, 5), Sparsity("dcc", order=(2, 0, 1))),
    ((3, 2, 2, 8), Sparsity("dddc", (1, 1, 1, 4))),
    ((3, 300), Sparsity("dc", index_type="Uint16")),
]


def densify(shape: Shape, sparsity: Sparsity) -> Node:
    return move("DENSIFY", Weights(shape, sparsity=sparsity), formula=np.asarray)


def sparse_dense(rows: int, units: int, depth: int, sparsity: Sparsity, **settings: object) -> Node:
    return op("FULLY_CONNECTED", x(rows, depth), Weights((units, depth), sparsity=sparsity), Bias(units), **settings)


def in_blocks_of_16(**settings: object) -> list[Node]:
    """The only layout that LiteRT's integer kernels read."""
    sparsity = Sparsity("dc", (1, 16), index_type="Uint8")
    return [sparse_dense(*sizes, sparsity, **settings) for sizes in [(2, 4, 32), (5, 9, 80)]]


ROWS = [
    *table(FLOAT + FLOAT16 + INT8, *(densify(*layout) for layout in LAYOUTS)),
    *table(FLOAT16 + INT8 + INT8_PER_CHANNEL, op("DEQUANTIZE", densify((4, 6), SCATTERED), to=FLOAT)),
    *table(
        FLOAT + INT8_PER_CHANNEL,
        op("CONV_2D", x(1, 3, 3, 4), densify((5, 1, 1, 4), Sparsity("dddc")), Bias(5), **USUAL),
    ),
    *table(
        FLOAT,
        *(sparse_dense(3, *shape, sparsity, formula=affine) for shape, sparsity in LAYOUTS if len(shape) == 2),
        sparse_dense(3, 5, 7, SCATTERED, activation="RELU"),
        op("FULLY_CONNECTED", x(2, 3, 8), Weights((5, 8), sparsity=Sparsity("dc", (1, 4))), None, keep_num_dims=True),
    ),
    *table(INT8 + INT8_PER_CHANNEL, *in_blocks_of_16(), *in_blocks_of_16(activation="RELU")),
    *table(
        INT8_WEIGHTS + by_channel(INT8_WEIGHTS),
        *(by_row(node, asymmetric) for node in in_blocks_of_16() for asymmetric in [False, True]),
    ),
]
