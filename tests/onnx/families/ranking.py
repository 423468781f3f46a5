import numpy as np

from rows import given, op, row, table, x

REPEATS = np.float32([[3, 1], [0, 2], [3, 1], [0, 1]])

ROWS = [
    row(op("TopK", x(3, 6), k=2, outputs=2), opset=9),
    op("TopK", x(5, 3), given([2], [5], rejected=[[6]]), axis=0, largest=0, outputs=2),
    op("TopK", given([4, 9, 4, 9, 1]), [3], outputs=2),
    op("NonZero", given([[0, 2], [3, 0]], [[0, 0], [0, 0]])),
    op("Compress", x(3, 2), given([True, False, True], [False, False, False]), axis=0),
    op("Compress", x(3, 2), given([False, True, True])),
    table(*(op("Unique", given(REPEATS), axis=axis, sorted=s, outputs=4) for axis in (None, 0) for s in (0, 1))),
]
