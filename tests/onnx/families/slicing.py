import numpy as np

from rows import given, op, row, table, x

END = 2**63 - 1
MODES = ("constant", "edge", "reflect", "wrap")

ROWS = [
    row(op("Slice", x(4, 5), starts=[1, -3], ends=[END, -1]), opset=9),
    row(op("Slice", x(4, 5), starts=[1], ends=[3], axes=[1]), opset=7),
    table(
        op("Slice", x(4, 5), [-1], [-END - 1], [1], [-2]),
        op("Slice", x(4, 5), [-9], [-9], [0], [-1]),
        op("Slice", x(4, 5), [2], [END], [0], [-1]),
        op("Slice", x(4, 5), [3, 0], [1, 9], None, [1, END]),
        op("Slice", x(0, 5), [-1], [-END], [0], [-1]),
    ),
    table(
        op("Crop", x(1, 2, 6, 7), border=[1, 2, 3, 0]),
        op("Crop", x(1, 2, 6, 7), border=[1, 2, 0, 0], scale=[3, 4]),
        op("DynamicSlice", x(4, 5), given([1], [-2]), [4], [1]),
        opset=9,
    ),
    op("Slice", x(6, 2), given([0], [2], [5]), given([2], [4], [9])),
    row(op("Slice", x(4), [0], [4], [0], [0]), error="invalid-model"),
    table(op("Split", x(6, 2), outputs=3), op("Split", x(2, 6), axis=1, split=[1, 5], outputs=2), opset=11),
    table(op("Split", x(7), num_outputs=3, outputs=3), op("Split", x(2, 6), [4, 0, 2], axis=-1, outputs=3)),
    row(op("Split", x(7), outputs=2), opset=13, error="invalid-model"),
    row(op("Pad", x(2, 3), pads=[1, 0, 0, 2], value=1.5), opset=7),
    table(*(op("Pad", x(3, 4), [2, 1, 0, 3], mode=mode) for mode in MODES)),
    table(*(op("Pad", x(4, 5), [-1, 2, 1, -1], mode=mode) for mode in MODES[:3])),
    row(op("Pad", x(3), [7, 5], mode="reflect"), source=lambda a, _: np.pad(a, (7, 5), "reflect")),
    row(op("Pad", x(3), [7, 5], mode="wrap"), source=lambda a, _: np.pad(a, (7, 5), "wrap")),
    op("Pad", x(2, 3), given([1, 2], [0, 1]), given(0.5, 2.0), [-1]),
    row(op("Pad", x(3), [-4, 3], 7.0), source=lambda *_: np.float32([7, 7])),
    op("CenterCropPad", x(5, 2, 3), [2, 5], axes=[0, 1]),
]
