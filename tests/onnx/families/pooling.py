from rows import const, given, op, row, table, x

image = x(2, 3, 7, 6)
line = x(2, 3, 9)
volume = x(1, 2, 4, 3, 4)
WINDOWS = [
    (image, dict(kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 2, 1])),
    (image, dict(kernel_shape=[3, 3], strides=[3, 2], pads=[1, 1, 1, 1], ceil_mode=1)),
    (image, dict(kernel_shape=[2, 2], strides=[2, 3], pads=[1, 1, 1, 1], ceil_mode=1)),
    (image, dict(kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_LOWER")),
    (image, dict(kernel_shape=[2, 2], dilations=[2, 3], pads=[1, 1, 0, 1])),
    (image, dict(kernel_shape=[5, 6], pads=[2, 2, 2, 3])),
    (line, dict(kernel_shape=[4], strides=[2], ceil_mode=1)),
    (x(1, 2, 2), dict(kernel_shape=[3], strides=[2], ceil_mode=1)),
    (volume, dict(kernel_shape=[2, 2, 3], strides=[2, 1, 2], pads=[1, 0, 1, 0, 1, 1])),
]
largest = op("MaxPool", image, kernel_shape=[2, 2], strides=[2, 2], outputs=2)

ROWS = [
    *[op("MaxPool", data, outputs=2, **window) for data, window in WINDOWS],
    *[op("AveragePool", data, count_include_pad=pad, **window) for data, window in WINDOWS for pad in (0, 1)],
    *[op("LpPool", data, p=3, **window) for data, window in WINDOWS],
    row(op("MaxPool", image, kernel_shape=[3, 3], pads=[1, 1, 1, 1]), types=["float16", "float64", "int8", "uint8"]),
    row(op("MaxPool", volume, kernel_shape=[2, 2, 2]), types=["int8"]),
    row(op("MaxPool", image, kernel_shape=[2, 2], dilations=[2, 2], pads=[1, 1, 1, 1], outputs=2), types=["int8"]),
    table(
        op("MaxPool", image, kernel_shape=[2, 3], storage_order=1, outputs=2),
        op("MaxPool", volume, kernel_shape=[2, 2, 2], storage_order=1, outputs=2),
        # A window may overhang by less than a stride.
        op("MaxPool", x(1, 2, 1, 5), kernel_shape=[2, 2], strides=[2, 2]),
        op("AveragePool", x(1, 2, 2, 5), kernel_shape=[3, 2], strides=[3, 2]),
    ),
    table(
        op("MaxPool", image, kernel_shape=[2, 2], auto_pad="SAME_UPPER"),
        op("AveragePool", image, kernel_shape=[2, 2], pads=[1, 1, 0, 0], count_include_pad=1),
        op("LpPool", image, kernel_shape=[2, 2]),
        opset=7,
    ),
    *[
        table(op(name, line), op(name, image), op(name, volume), types=["float32", "float16"])
        for name in ("GlobalAveragePool", "GlobalMaxPool")
    ],
    table(op("GlobalLpPool", image), op("GlobalLpPool", line, p=1), opset=11),
    row(op("MaxUnpool", largest[0], largest[1], [2, 3, 7, 6], kernel_shape=[2, 2], strides=[2, 2]), opset=[9, 22]),
    row(
        op(
            "MaxUnpool",
            const(1, 1, 2),
            given([[[0, 3]]], rejected=[[[[0, 4]]], [[[-1, 2]]]]),
            kernel_shape=[2],
            strides=[2],
        )
    ),
    row(
        op("AveragePool", line, kernel_shape=[2], dilations=[2], ceil_mode=1, count_include_pad=1),
        error="unsupported-operator",
    ),
    table(
        op("MaxPool", image),
        op("MaxPool", image, kernel_shape=[0, 2]),
        op("MaxPool", image, kernel_shape=[9, 2]),
        op("AveragePool", image, kernel_shape=[2]),
        op("AveragePool", x(2, 3), kernel_shape=[2]),
        op("LpPool", image, kernel_shape=[2, 2], p=0),
        op("MaxUnpool", line, x(2, 3, 8, dtype="int64"), kernel_shape=[2]),
        error="invalid-model",
    ),
]
