import numpy as np

from rows import FLOATS, const, given, op, row, table, x

REDUCTIONS = ("add", "mul", "max", "min")

ROWS = [
    row(op("Gather", const(4, 2), given([0, -1], [3, 3], rejected=[[4, 0], [0, -5]])), types=FLOATS),
    op("Gather", x(2, 3, 4), np.int32(-1), axis=1),
    # A table of over 4 KiB is read where it lies, which need not be aligned.
    row(op("Gather", const(300, 4), given([299, 0, -2], rejected=[[300, 0, 0]])), name="a large table"),
    op("GatherElements", x(3, 4), given([[0, -1, 2, 2, 3]], rejected=[[[0, 0, 0, 0, 4]]]), axis=1),
    op("GatherND", x(2, 3, 4), given([[1, -1], [0, 0]], rejected=[[[2, 0], [0, 0]]])),
    op("GatherND", x(2, 3, 4), given([[[1], [-1]], [[0], [2]]]), batch_dims=1),
    row(op("Scatter", x(3, 3), np.int64([[1, 0, 2]]), x(1, 3)), opset=9),
    op("ScatterElements", x(3, 4), given([[1, -1], [0, 2]], rejected=[[[4, 0], [0, 1]]]), x(2, 2), axis=1),
    table(*(op("ScatterElements", x(2, 4), np.int64([[1, 1, 3]]), x(1, 3), axis=1, reduction=r) for r in REDUCTIONS)),
    op("ScatterND", given([True, False, False]), np.int64([[0], [0], [1]]), np.ones(3, bool), reduction="add"),
    op("ScatterND", given(np.uint64([2**63 + 5, 9])), np.int64([[0], [1]]), np.uint64([3, 2**63]), reduction="max"),
    op("ScatterND", x(3, 4), given([[2], [-3]], rejected=[[[3], [0]]]), x(2, 4)),
    table(*(op("ScatterND", x(3, 2), np.int64([[1], [1]]), x(2, 2), reduction=r) for r in REDUCTIONS)),
    row(op("ScatterND", x(3, 2), np.int64([[1], [1]]), x(2, 2), reduction="mean"), opset=29, types=["float32", "int8"]),
    row(op("TensorScatter", x(2, 2, 5, 3), x(2, 2, 2, 3), given([0, 3], rejected=[[4, 0]])), opset=24),
    row(op("TensorScatter", x(2, 2, 5, 3), x(2, 2, 2, 3), given([4, 8]), mode="circular"), opset=24),
    op("ReverseSequence", x(4, 3, 2), given([1, 4, 2])),
    op("ReverseSequence", x(2, 4), given([3, 2]), batch_axis=0, time_axis=1),
]
