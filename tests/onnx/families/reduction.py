import numpy as np

from rows import Op, given, op, row, table, x

KINDS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare")
TIES = np.float32([[1, 3, 3, 0, 0], [2, 2, 2, 2, 2]])


def reduce(kind: str, *operands: object, **attributes: object) -> Op:
    return op("Reduce" + kind, x(2, 3, 4, span=(0.5, 2)), *operands, **attributes)


ROWS = [
    *(row(reduce(kind, axes=[0, -1], keepdims=0), opset=11) for kind in KINDS),
    *(reduce(kind, [1]) for kind in KINDS),
    table(reduce("Sum"), reduce("Sum", noop_with_empty_axes=1), reduce("Sum", given([0], [2])), opset=13),
    *(row(op("Reduce" + kind, x(3, 5, span=(-9, 9)), [1]), types=["int32"]) for kind in ("L2", "Max", "Mean", "Sum")),
    *(op("Reduce" + kind, x(2, 0), [1]) for kind in ("Max", "Prod", "Sum")),
    row(
        op("ReduceLogSumExp", given(np.float32([[-np.inf, -np.inf], [np.inf, 1], [900, 900]])), [1], keepdims=0),
        source=lambda a, _: np.logaddexp.reduce(a, 1),
    ),
    *(
        table(op(name, x(3, 4)), op(name, given(TIES), axis=-1, keepdims=0, select_last_index=1))
        for name in ("ArgMax", "ArgMin")
    ),
    row(op("CumSum", x(2, 5), np.int64(-1)), types=["float32", "int64"]),
    op("CumSum", x(3, 2), given(0, 1), exclusive=1, reverse=1),
    row(op("CumProd", x(2, 4, span=(1, 4)), np.int64(1), exclusive=1, reverse=1), opset=26, types=["float32", "int32"]),
    row(op("LogCumSumExp", x(2, 4, span=(-200, 200)), axis=1), opset=29),
]
