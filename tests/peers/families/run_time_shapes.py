"""Operands that are usually constant, but here decide the output's shape anew in each run."""

import numpy as np

from families.convolution import USUAL
from rows import BOOL, FLOAT, INT8, INT32, INT64, Bias, Weights, int64, move, op, table, varying, x

REDUCTIONS = ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"]
BORDERS = varying([[1, 0], [1, 2]], [[0, 0], [0, 1]], rejected=[[[0, 0], [-1, 0]]])

ROWS = [
    *table(
        FLOAT + INT8 + INT64,
        move("RESHAPE", x(2, 6), varying([3, 4], [-1, 2], rejected=[[5, 2], [-1, -1], [-1, 5]])),
        move("EXPAND_DIMS", x(2, 3), varying(0, -1, rejected=[3, -4])),
        move("TRANSPOSE", x(2, 3, 4), varying([2, 0, 1], [0, 2, 1], rejected=[[0, 1, 3]])),
        move("SLICE", x(3, 5), varying([1, 1], [0, 2], rejected=[[2, 0]]), varying([2, 3], [-1, 1], rejected=[[2, 5]])),
        move("SLICE", x(3, 5), varying([1, 1], [0, 3], dtype=np.int64, rejected=[[1, 4]]), int64([2, 2])),
        move("STRIDED_SLICE", x(9), varying([1], [-2]), varying([8], [0]), varying([2], [-3], rejected=[[0]])),
        move("STRIDED_SLICE", x(4, 3), varying([1], [-1]), varying([2], [0]), [1], shrink_axis_mask=1),
        move("PAD", x(2, 3), BORDERS),
        move("PADV2", x(2, 3), BORDERS, x()),
        move("SPLIT", varying(0, -1, rejected=[1, 3]), x(2, 3, 4), num_splits=2, outputs=2),
        move("SPLIT_V", x(4, 4), varying([1, 3], [-1, 2], rejected=[[1, 2]]), varying(1, 0), num_splits=2, outputs=2),
    ),
    *table(
        FLOAT + INT8,
        *(
            move(name, x(2, 3, 4, span=(-0.6, 0.9)), varying([1], [-1], rejected=[[3]]), keep_dims=keep)
            for name in REDUCTIONS
            for keep in [False, True]
        ),
        *(
            move(name, x(1, 2, 3, 2), varying([4, 6], [1, 3]))
            for name in ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"]
        ),
        op(
            "TRANSPOSE_CONV",
            *(varying([1, 4, 4, 3], [1, 3, 4, 3]), Weights((3, 3, 3, 2)), x(1, 2, 2, 2), Bias(3)),
            **USUAL | {"stride": 2},
        ),
    ),
    # Two axes that are the same one leave a higher rank, so these are all distinct.
    *table(FLOAT + INT32, *(op(name, x(2, 3, 4), varying([0, 1], [2, 0])) for name in ["SUM", "REDUCE_MAX"])),
    *table(BOOL, *(op(name, x(2, 2, 3), varying([1], [-1], rejected=[[3]])) for name in ["REDUCE_ANY", "REDUCE_ALL"])),
]
