"""Operators that join tensors, cut one into several, or put a border around one."""

from rows import ALL, BOOL, FLOAT, INT32, NUMERIC, QUANTIZED, UINT8, Data, Node, const, int64, move, op, table, x


def pack(*values: Data, axis: int) -> Node:
    return move("PACK", *values, values_count=len(values), axis=axis)


def unpack(values: Data, axis: int) -> Node:
    return move("UNPACK", values, num=values.shape[axis], axis=axis, outputs=values.shape[axis])


def split(values: Data, axis: int, count: int) -> Node:
    return move("SPLIT", axis, values, num_splits=count, outputs=count)


def split_v(values: Data, axis: int, sizes: list[int]) -> Node:
    return move("SPLIT_V", values, sizes, axis, num_splits=len(sizes), outputs=len(sizes))


PADDINGS = [
    ((2, 3), [[1, 0], [1, 2]]),
    ((5,), [[2, 3]]),
    ((2, 3), [[0, 0], [0, 0]]),
    ((2, 3, 2), int64([[0, 1], [2, 0], [1, 1]])),
    ((1, 4, 5, 3), [[0, 0], [1, 1], [0, 2], [0, 0]]),
    ((1, 3, 3, 7), [[0, 0], [0, 0], [0, 0], [0, 12]]),
    ((2, 2, 3, 2), [[1, 1], [0, 1], [2, 0], [1, 2]]),
    ((2, 1, 2, 3, 2), [[0, 1], [1, 0], [0, 0], [1, 1], [0, 1]]),
    ((0, 3), [[1, 1], [0, 1]]),
    ((0, 3), [[0, 0], [1, 1]]),
]

ROWS = [
    *table(
        ALL,
        move("CONCATENATION", x(2, 3), x(2, 2), axis=1),
        move("CONCATENATION", x(2, 3), const(1, 3), x(3, 3), axis=0),
        move("CONCATENATION", x(3), x(1), axis=-1),
        move("CONCATENATION", x(2, 3), axis=0),
        move("CONCATENATION", x(2, 3, 4, 5), x(2, 3, 4, 17), x(2, 3, 4, 1), axis=-1),
        move("CONCATENATION", x(2, 3, 4, 5), x(2, 1, 4, 5), axis=-3),
        move("CONCATENATION", x(2, 1, 3, 2, 2), x(2, 1, 1, 2, 2), axis=2),
        move("CONCATENATION", *(x(2, size % 3 + 1) for size in range(11)), axis=1),
        move("CONCATENATION", x(2, 0), x(2, 3), axis=1),
        move("CONCATENATION", x(0, 2), x(0, 3), axis=1),
    ),
    *table(
        NUMERIC,
        *(pack(x(2, 3), x(2, 3), axis=axis) for axis in [1, 0, 2, -1, -3]),
        pack(x(), const(), x(), axis=0),
        pack(x(5), axis=0),
        pack(x(2, 1, 3, 2), x(2, 1, 3, 2), x(2, 1, 3, 2), axis=3),
        pack(x(0, 3), x(0, 3), axis=1),
    ),
    *table(
        FLOAT + QUANTIZED + INT32 + BOOL,
        *(unpack(x(2, 3, 2), axis) for axis in [1, 0, -1]),
        unpack(x(3), 0),
        unpack(x(1, 5), 0),
        unpack(x(2, 1, 3, 2, 2), -3),
    ),
    # Only the uint8 kernel requantizes its inputs.
    *table(UINT8, op("CONCATENATION", x(3, 4), x(3, 5, span=(0, 9)), x(3, 2, span=(-0.1, 0.1)), axis=1)),
    *table(
        NUMERIC,
        split(x(2, 6), 1, 2),
        split(x(6), 0, 6),
        split(x(2, 3), 0, 1),
        split(x(1, 3, 2, 15), -1, 3),
        split(x(2, 1, 4, 2, 3), 2, 2),
        split(x(0, 4), 1, 2),
        split_v(x(2, 6), 1, [1, 3, 2]),
        split_v(x(7, 2), 0, [2, -1, 1]),
        split_v(x(5), 0, [2, 0, 3]),
        split_v(x(2, 3), 1, [-1]),
        split_v(x(1, 3, 2, 15), -1, [4, 11]),
        split_v(x(2, 1, 4, 2, 3), -3, [3, 1]),
        split_v(x(0, 4), 1, [1, 3]),
    ),
    *table(
        ALL,
        *(move("PAD", x(*shape), widths) for shape, widths in PADDINGS),
        *(move("PADV2", x(*shape), widths, const()) for shape, widths in PADDINGS),
        move("PADV2", x(2, 3), [[1, 0], [1, 2]], x()),
        move("PADV2", x(2, 3), [[1, 0], [1, 2]], const(1)),
    ),
]
