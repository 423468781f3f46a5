"""Non-maximum suppression. A box is two opposite corners, in either order."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rows import FLOAT, INT32, Data, Indices, Node, Operand, float32, given, op, table, varying, x

UNIT = (0, 1)
# The second overlaps the first by exactly a half, and the third is the first turned over.
# None is without area, since LiteRT selects such a box again and again.
BOXES = given([[0, 0, 2, 2], [0, 0, 2, 1], [2, 2, 0, 0], [1, 1, 1.5, 3], [5, 5, 6, 6], [5, 5.5, 6, 7]])
SCORES = given([0.9, 0.8, 0.7, 0.6, 0.5, 0.25])


def hard(boxes: Data, scores: Data, limit: Operand, overlap: float, least: float) -> Node:
    return op("NON_MAX_SUPPRESSION_V4", boxes, scores, limit, *map(float32, [overlap, least]), outputs=2, to=INT32 * 2)


def soft(boxes: Data, scores: Data, limit: Operand, overlap: float, least: float, sigma: float) -> Node:
    operands = boxes, scores, limit, *map(float32, [overlap, least, sigma])
    return op("NON_MAX_SUPPRESSION_V5", *operands, outputs=3, to=INT32 + FLOAT + INT32)


def suppressions(suppress: Callable[..., Node]) -> list[Node]:
    return [
        *(suppress(BOXES, SCORES, 6, overlap, 0.25) for overlap in [0.5, 0.51, 1]),
        suppress(BOXES, SCORES, varying(2, 8, 0, rejected=[-1]), 0.5, 0),
        suppress(BOXES, SCORES, 6, 0, 0),
        suppress(BOXES, SCORES, 3, 0.5, 0.95),
        suppress(BOXES, SCORES, 0, 0.5, 0),
        *(suppress(x(67, 4, span=UNIT), x(67, span=UNIT), limit, 0.3, 0.2) for limit in [5, 70]),
        suppress(x(20, 4), x(20), 20, 0.2, -np.inf),
        suppress(x(1, 4), x(1, span=UNIT), 2, 0.5, 0),
        suppress(x(0, 4), x(0), 2, 0.5, 0),
    ]


def live(*values: float) -> Indices:
    return varying(*values, dtype=np.float32)


ROWS = table(
    FLOAT,
    *suppressions(hard),
    *(node for sigma in [0.5, 0] for node in suppressions(partial(soft, sigma=sigma))),
    op("NON_MAX_SUPPRESSION_V4", BOXES, SCORES, 6, live(0.5, 0.6), live(0, 0.55), outputs=2, to=INT32 * 2),
    replace(
        soft(BOXES, SCORES, 6, 1, 0, 0),
        operands=[BOXES, SCORES, 6, live(1), live(0.1), varying(0.5, 0.1, dtype=np.float32, rejected=[-1])],
    ),
)
