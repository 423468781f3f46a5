import numpy as np

from rows import given, op, row, table, x

boxes = x(2, 40, 4, span=(0.2, 1))
scores = x(2, 3, 40, span=(0, 1))
twins = np.float32([[[0, 0, 1, 1], [0, 0, 1, 2], [0, 0, 1, 1], [3, 3, 3, 3]]])

ROWS = [
    row(op("NonMaxSuppression", boxes, scores, [5], 0.3, 0.5), opset=[10, 11]),
    table(
        # Nearly every box is hidden, so all the candidates have to be tried.
        op("NonMaxSuppression", boxes, scores, [2], 0.01, center_point_box=1),
        op("NonMaxSuppression", boxes, scores, given([2**62], [1], [0], [-1]), np.float32([0.2])),
        op("NonMaxSuppression", boxes, scores),
        # Boxes that overlap by just the limit both stay, and the first of equal scores comes first.
        op("NonMaxSuppression", twins, given([[[1.0, 1.0, 1.0, -np.inf]]], dtype="float32"), [4], np.float32(0.5)),
    ),
    table(
        op("NonMaxSuppression", boxes, x(2, 3, 39), [5]),
        op("NonMaxSuppression", x(2, 40, 3), scores, [5]),
        error="invalid-model",
    ),
]
