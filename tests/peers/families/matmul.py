"""Matrix products."""

from itertools import product

from rows import (
    ACTIVATIONS,
    FLOAT,
    INT8,
    INT16,
    PER_CHANNEL,
    QUANTIZED,
    Bias,
    Data,
    Node,
    Shape,
    Weights,
    const,
    half,
    op,
    table,
    x,
)

OTHER = (-1, 0.7)


def dense(values: Data, units: int, depth: int, **options: object) -> Node:
    return op("FULLY_CONNECTED", values, Weights((units, depth)), Bias(units), **options)


def matmul(left: Shape, right: Shape, adj_x: bool = False, adj_y: bool = False, constant: bool = False) -> Node:
    """The shapes are those that are multiplied, after any transposition."""
    second = Weights(_stored(right, adj_y)) if constant else x(*_stored(right, adj_y), span=OTHER)
    return op("BATCH_MATMUL", x(*_stored(left, adj_x)), second, adj_x=adj_x, adj_y=adj_y)


def _stored(shape: Shape, adjoint: bool) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if adjoint else shape


ROWS = [
    *table(
        FLOAT + PER_CHANNEL + QUANTIZED,
        dense(x(3, 4), 5, 4),
        *(dense(x(4, 4, span=(-9, 12)), 5, 4, activation=each) for each in ACTIVATIONS),
        *(dense(x(2, 3, 4), 5, 4, keep_num_dims=keep) for keep in [True, False]),
        *(
            dense(x(rows, depth), units, depth)
            for rows, depth, units in [(1, 1, 3), (1, 67, 33), (9, 16, 8), (5, 300, 1)]
        ),
        *(dense(x(7), 3, 7, keep_num_dims=keep) for keep in [True, False]),
        dense(x(2, 2, 3, 4), 5, 24),
        dense(x(2, 12), 5, 4),
        dense(x(2, 1, 3, 2, 5), 3, 5, keep_num_dims=True),
        dense(x(0, 4), 5, 4),
        *(dense(x(6, 9), 7, 9, scale=scale) for scale in [0.6, 20]),
        dense(x(6, 9, span=(0, 255)), 7, 9),
        op("FULLY_CONNECTED", x(3, 4), Weights((5, 4)), None),
        op("FULLY_CONNECTED", x(3, 4), Weights((5, 4))),
        op("FULLY_CONNECTED", x(3, 4), Weights((5, 4), constant=False), Bias(5)),
        op("FULLY_CONNECTED", x(3, 4), Weights((5, 4)), Bias(5, constant=False)),
    ),
    *table(FLOAT, op("FULLY_CONNECTED", x(3, 4), half(5, 4), half(5))),
    *table(
        FLOAT + INT8 + INT16,
        *(matmul((2, 3, 4), (2, 4, 2), *flags) for flags in product([False, True], repeat=2)),
        matmul((3, 4), (4, 5)),
        matmul((1, 67), (67, 9)),
        matmul((2, 5, 1), (2, 1, 3)),
        matmul((2, 3, 4), (4, 5)),
        matmul((3, 4), (2, 4, 5), adj_x=True),
        matmul((1, 3, 9, 17), (1, 3, 17, 9), adj_y=True),
        matmul((2, 1, 3, 4), (1, 3, 4, 2)),
        matmul((2, 1, 2, 3, 4), (3, 1, 4, 2)),
        matmul((0, 3, 4), (0, 4, 2)),
        op("BATCH_MATMUL", const(3, 4, span=OTHER), x(2, 4, 5)),
        op("BATCH_MATMUL", x(2, 3, 4), const(4, 5, span=OTHER)),
        op("BATCH_MATMUL", x(2, 3, 4), const(2, 5, 4, span=OTHER), adj_y=True),
    ),
    *table(
        FLOAT + INT8,
        *(matmul((2, 3, 7), (7, 5), *flags, constant=True) for flags in product([False, True], repeat=2)),
        matmul((2, 3, 7), (2, 7, 5), constant=True),
    ),
]
