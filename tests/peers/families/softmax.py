"""Softmax over the last axis."""

import numpy as np

from rows import FLOAT, INT8, QUANTIZED, UINT8, Data, Node, Scale, given, op, table, x


def softmax(logits: Data, beta: float = 1.0, **settings: object) -> Node:
    def formula(values: np.ndarray) -> np.ndarray:
        powers = np.exp(beta * (values - values.max(axis=-1, keepdims=True)))
        return powers / powers.sum(axis=-1, keepdims=True)

    return op("SOFTMAX", logits, beta=beta, scale=Scale.PROBABILITY, formula=formula, **settings)


def log_softmax(logits: Data) -> Node:
    def formula(values: np.ndarray) -> np.ndarray:
        return values - np.logaddexp.reduce(values, axis=-1, keepdims=True)

    return op("LOG_SOFTMAX", logits, scale=Scale.LOG_PROBABILITY, formula=formula)


ROWS = [
    *table(
        FLOAT + QUANTIZED,
        *(softmax(x(3, 5), beta) for beta in [1.0, 0.3, 2.0]),
        *(softmax(x(*shape)) for shape in [(7,), (3, 1), (2, 67), (2, 3, 5), (1, 4, 5, 2), (2, 1, 3, 2, 3), (0, 3)]),
        softmax(x(9, 3, span=(-6, 6))),
        softmax(x(4, 6, span=(-0.1, 0.2))),
        softmax(x(4, 6, span=(-100, 150)), 0.02),
    ),
    *table(
        FLOAT,
        softmax(x(2, 1001, span=(-10, 10))),
        softmax(x(3, 5, span=(1000, 1005))),
        softmax(given([[-1e9, 1, 2, -1e9], [-1e9, -1e9, -1e9, -1e9], [0, -np.inf, 1, -np.inf]])),
    ),
    *table(
        FLOAT + INT8 + UINT8,
        *(log_softmax(x(*shape)) for shape in [(3, 5), (7,), (3, 1), (2, 67), (1, 4, 5, 2), (2, 1, 3, 2, 3), (0, 3)]),
        log_softmax(x(9, 3, span=(-12, 12))),
        log_softmax(x(4, 6, span=(-0.5, 1))),
    ),
    *table(FLOAT, log_softmax(x(3, 5, span=(1000, 1005))), log_softmax(given([[0, -200, 1], [0, -np.inf, 1]]))),
]
