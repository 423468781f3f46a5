import numpy as np

from rows import element_type, given, op, table, x

ROWS = [
    table(op("ConstantOfShape", given([2, 3], [0, 1])), op("ConstantOfShape", given([2]), value=np.int64([7]))),
    table(op("Expand", x(3, 1), [2, 1, 4]), op("Expand", x(2, 3), given([1, 1], [2, 3], rejected=[[2, 2]]))),
    table(op("Tile", x(2, 3), [2, 2]), op("Tile", x(2, 3), [0, 1])),
    op("Range", given(0.5, 3.0, 1.0), given(4.0, 1.0, 0.0), given(0.75, -0.5, 1.0)),
    op("Range", given(2**40, 9), given(2**40 + 5, 2), given(2, -3, rejected=[0])),
    table(op("EyeLike", x(3, 4)), op("EyeLike", x(3, 4), k=-1, dtype=element_type("int32"))),
    table(op("Trilu", x(2, 3, 4)), op("Trilu", x(4, 3), given(-1, 2**40), upper=0), types=["float32", "int64"]),
    op("OneHot", given([[0, -1], [5, -9]]), np.int64(4), np.float32([-1, 3]), axis=1),
    op("OneHot", given(np.float32([2, 0])), np.float32(3), np.float32([0, 1])),
]
