"""Pooling. A pair is (height, width)."""

from functools import partial

from rows import ACTIVATIONS, FLOAT, QUANTIZED, Node, Scale, op, table, x

GEOMETRIES = [(2, 2), (3, 1), (3, 2), (2, 1), (1, 1), (1, 2), (2, 3), ((1, 4), (2, 1)), ((5, 2), (1, 3)), ((7, 8), 1)]


def pools(operator: str) -> list[Node]:
    pool = partial(op, operator, scale=Scale.SAME)
    return [
        pool(x(1, 4, 4, 3), window=2, stride=2, padding="VALID"),
        # Padding with zeros, rather than leaving it out, would show here.
        pool(x(1, 3, 4, 2, span=(-5, -1)), window=3, stride=1, padding="SAME"),
        pool(x(1, 5, 6, 9, span=(-5, -1)), window=3, stride=2, padding="SAME"),
        pool(x(1, 3, 4, 2), window=1, stride=1, padding="VALID"),
        *(
            pool(x(1, 3, 4, 3, span=(-12, 12)), window=(1, 2), stride=1, padding="SAME", activation=each)
            for each in ACTIVATIONS
        ),
        pool(x(1, 3, 4, 3, span=(-5, 9)), window=1, stride=1, padding="SAME", activation="RELU6"),
        *(
            pool(x(2, 7, 8, 5), window=window, stride=stride, padding=padding)
            for window, stride in GEOMETRIES
            for padding in ["SAME", "VALID"]
        ),
        *(pool(x(1, 5, 5, depth), window=3, stride=2, padding="SAME") for depth in [1, 16, 35]),
        pool(x(1, 7, 7, 19), window=7, stride=7, padding="VALID"),
        pool(x(2, 20, 20, 3), window=20, stride=20, padding="SAME"),
        pool(x(2, 2, 3, 1), window=5, stride=1, padding="SAME"),
        pool(x(0, 4, 4, 3), window=2, stride=2, padding="VALID"),
    ]


ROWS = table(FLOAT + QUANTIZED, *pools("AVERAGE_POOL_2D"), *pools("MAX_POOL_2D")) + table(FLOAT, *pools("L2_POOL_2D"))
