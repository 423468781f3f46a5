import numpy as np

from rows import const, given, op, row, table, x

image = x("n", 3, "w")
rows = op("Unsqueeze", op("Gather", op("Shape", image), np.int64(0)), [0])

ROWS = [
    table(op("Shape", x(2, 3, 4)), op("Shape", x(2, 3, 4), start=-2, end=9), op("Shape", x(2, 3), start=2, end=1)),
    op("Size", x(2, 3, 4)),
    row(op("Reshape", image, op("Concat", rows, [-1], axis=0)), sizes=[{"n": 2, "w": 4}, {"n": 1, "w": 5}]),
    op("Reshape", x(2, 3, 4), given([0, -1], [4, 6], rejected=[[5, 5]])),
    table(op("Reshape", x(0, 3, 4), [3, 0], allowzero=1), op("Reshape", x(2, 0, 6), [2, 0, 2, 3])),
    table(*(op("Flatten", x(2, 3, 4), axis=axis) for axis in (None, 0, -1, 3))),
    table(op("Squeeze", x(1, 3, 1), axes=[-1]), op("Unsqueeze", x(3, 2), axes=[3, 0]), opset=11),
    table(op("Squeeze", x(1, 3, 1)), op("Squeeze", x(1, 3, 1), [0]), op("Unsqueeze", x(3, 2), [-1, 1])),
    row(op("Squeeze", x(1, 3), [1]), error="invalid-model"),
    row(op("Unsqueeze", x(3), [0, 0]), error="invalid-model"),
    table(op("Transpose", x(2, 3, 4)), op("Transpose", x(2, 3, 4), perm=[0, 2, 1]), types=["float32", "int64"]),
    row(op("Concat", x(2, "n"), const(2, 1), x(2, 2), axis=-1), sizes=[{"n": 3}, {"n": 0}]),
    row(op("Concat", x(2, 3), x("n", "m"), axis=0), sizes=[{"n": 0, "m": 1}]),
    table(*(op("DepthToSpace", x(2, 8, 2, 3), blocksize=2, mode=mode) for mode in ("DCR", "CRD"))),
    op("SpaceToDepth", x(2, 2, 4, 6), blocksize=2),
    row(op("SpaceToDepth", x(2, 2, 4, 6), blocksize=2, mode="CRD"), opset=28),
    op("Identity", x(3)),
]
