"""Operators that divide by a norm over the last axis."""

from dataclasses import replace
from functools import partial

import numpy as np

from litert import Kernels
from rows import FLOAT, INT8, UINT8, Scale, given, op, table, x

SHAPES = [(3, 5), (7,), (2, 67), (1, 3, 4, 19), (2, 1, 3, 2, 3), (0, 3)]


def unit_length(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-6)


l2_normalize = partial(op, "L2_NORMALIZATION", scale=Scale.SIGNED_UNIT, formula=unit_length)

ROWS = [
    *table(FLOAT + INT8 + UINT8, *(l2_normalize(x(*shape)) for shape in SHAPES), l2_normalize(x(5, 1))),
    *table(FLOAT + INT8 + UINT8, l2_normalize(given([[0, 0, 0], [3, 0, -4]]))),
    *table(FLOAT, l2_normalize(given([[1e-7, -2e-7], [3e-6, 4e-6], [1e10, -1e10]]))),
    *table(
        FLOAT,
        *(
            # The reference kernel leaves the last neighbour out.
            replace(
                op("LOCAL_RESPONSE_NORMALIZATION", x(*shape), radius=radius, bias=bias, alpha=alpha, beta=beta),
                kernels=[Kernels.OPTIMIZED],
            )
            for shape, radius, bias, alpha, beta in [
                ((1, 2, 2, 5), 1, 1, 0.5, 0.5),
                ((2, 3, 2, 19), 2, 2, 1e-2, 0.75),
                ((1, 1, 3, 4), 20, 0, 1, 0.5),
                ((1, 2, 3, 3), 0, 9, 4, 1),
                ((1, 2, 3, 1), 5, 1, 1, 2),
                ((0, 2, 2, 3), 1, 1, 1, 0.5),
            ]
        ),
    ),
]
