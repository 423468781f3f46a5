import numpy as np

from rows import Op, given, model, op, row, table, x


def parts() -> Op:
    return op("SequenceConstruct", x(2, 3), x(1, 3), x(0, 3))


def joined(sequence: Op, **attributes: object) -> Op:
    return op("ConcatFromSequence", sequence, axis=0, **attributes)


ROWS = [
    row(joined(parts()), operator="SequenceConstruct"),
    op("SequenceLength", parts()),
    op("SequenceAt", parts(), given(1, -3, 2, rejected=[3, -4])),
    row(joined(op("SequenceInsert", parts(), x(2, 3), given(0, -1, 3))), operator="SequenceInsert"),
    row(joined(op("SequenceInsert", op("SequenceEmpty"), x(2, 3))), operator="SequenceEmpty"),
    table(
        joined(op("SequenceErase", parts())),
        joined(op("SequenceErase", parts(), np.int64(0))),
        operator="SequenceErase",
    ),
    joined(op("SplitToSequence", x(2, 3), axis=1, keepdims=0), new_axis=1),
    table(
        op("SequenceAt", op("SplitToSequence", x(2, 7), np.int64(3), axis=-1), np.int64(-1)),
        op("SequenceAt", op("SplitToSequence", x(2, 7), np.int64(1), keepdims=0), np.int64(1)),
        op("SequenceAt", op("SplitToSequence", x(7), [2, 5]), np.int64(1)),
        operator="SplitToSequence",
    ),
    row(
        model(
            """<ir_version: 8, opset_import: ["": 17]>
            mapped (int64[5] a, int64[1] k) => (int64[5] y) {
              sizes = Constant<value_ints = [2, 3]>()
              s = SplitToSequence(a, sizes)
              t = SequenceMap(s, k) <body = g (int64[N] item, int64[1] by) => (int64[N] r) { r = Mul(item, by) }>
              y = ConcatFromSequence<axis = 0>(t)
            }""",
            a=given([1, 2, 3, 4, 5]),
            k=given([3]),
        ),
        operator="SequenceMap",
    ),
]
