"""Operators that keep every element, and change the shape or the order."""

from itertools import permutations

from rows import ALL, FLOAT, INT8, INT32, INT64, INTEGER, UINT8, int64, move, op, table, x

ROWS = [
    *table(
        ALL,
        *(move("RESHAPE", x(2, 3, 2), shape) for shape in [[3, 4], [-1], [2, -1, 3], [1, 2, 1, 3, 2], [2, 3, 2]]),
        move("RESHAPE", x(2, 3), new_shape=[3, -1]),
        move("RESHAPE", x(2, 3), [6, 1], new_shape=[6, 1]),
        move("RESHAPE", x(), [1, 1]),
        move("RESHAPE", x(1, 1), []),
        move("RESHAPE", x(0, 3), [3, 0, 2]),
        move("RESHAPE", x(0, 4), [-1, 2]),
        move("SQUEEZE", x(1, 3, 1, 2)),
        *(move("SQUEEZE", x(1, 3, 1, 2, 1), squeeze_dims=axes) for axes in [[2], [-1, 0], [0, 0]]),
        move("SQUEEZE", x(1, 1)),
        move("SQUEEZE", x(2, 3)),
        move("SQUEEZE", x(0, 1, 3)),
        *(move("EXPAND_DIMS", x(2, 3), axis) for axis in [1, 0, 2, -1, -3, [1], int64(1)]),
        move("EXPAND_DIMS", x(), 0),
        move("EXPAND_DIMS", x(2, 1, 3, 2), 2),
        move("EXPAND_DIMS", x(0, 3), 1),
        move("TRANSPOSE", x(2, 3, 2), [1, 2, 0]),
        *(move("TRANSPOSE", x(2, 3, 4), list(order)) for order in permutations(range(3))),
        *(
            move("TRANSPOSE", x(2, 3, 4, 5), order)
            for order in [[0, 3, 1, 2], [0, 2, 3, 1], [0, 2, 1, 3], [3, 2, 1, 0]]
        ),
        move("TRANSPOSE", x(5), [0]),
        move("TRANSPOSE", x(19, 35), [1, 0]),
        move("TRANSPOSE", x(2, 3, 4), [-1, 0, -2]),
        move("TRANSPOSE", x(1, 4, 1, 3), [2, 1, 3, 0]),
        move("TRANSPOSE", x(2, 3, 1, 4, 2), [4, 0, 3, 2, 1]),
        move("TRANSPOSE", x(2, 0, 3), [2, 0, 1]),
        op("SHAPE", x(2, 3), out_type="INT32", to=INT32),
        op("SHAPE", x(2, 3), out_type="INT64", to=INT64),
        *(op("SHAPE", x(*shape), out_type="INT32", to=INT32) for shape in [(), (0, 3), (2, 1, 3, 1, 2)]),
    ),
    *table(
        FLOAT + INT8 + UINT8 + INTEGER,
        *(
            move("DEPTH_TO_SPACE", x(*shape), block_size=block)
            for shape, block in [((1, 1, 2, 8), 2), ((2, 3, 2, 4), 2), ((2, 2, 3, 27), 3), ((1, 2, 3, 5), 1)]
        ),
        *(
            move("SPACE_TO_DEPTH", x(*shape), block_size=block)
            for shape, block in [((1, 2, 4, 2), 2), ((2, 6, 4, 1), 2), ((2, 6, 9, 3), 3), ((1, 2, 3, 5), 1)]
        ),
    ),
]
