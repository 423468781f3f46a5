from rows import Op, const, op, row, table, x

image = x(2, 4, 7, 6)
plain = op("Conv", image, const(4, 4, 1, 2))


def normalized(y: Op, channels: int) -> Op:
    return op(
        "BatchNormalization", y, const(channels), const(channels), const(channels), const(channels, span=(0.5, 2))
    )


ROWS = [
    row(op("Conv", image, const(3, 4, 3, 2), const(3), pads=[1, 0, 2, 1]), types=["float32", "float16"], opset=[7, 22]),
    row(
        op("Conv", x("n", 2, "h", 5), const(3, 2, 3, 3), strides=[2, 2], auto_pad="SAME_LOWER"),
        sizes=[{"n": 1, "h": 4}, {"n": 2, "h": 5}],
    ),
    table(
        op("Conv", image, const(6, 2, 2, 3), const(6), group=2, dilations=[2, 1], strides=[1, 2]),
        op("Conv", image, const(4, 1, 3, 3), const(4), group=4, pads=[1, 1, 1, 1]),
        op("Conv", image, const(8, 1, 3, 3), group=4, strides=[2, 2], auto_pad="SAME_UPPER"),
        op("Conv", image, x(6, 2, 3, 2), x(6), group=2, pads=[2, 0, 1, 3], strides=[2, 1], dilations=[1, 2]),
        op("Conv", image, x(4, 1, 2, 2), group=4, auto_pad="VALID"),
        op("Conv", image, const(3, 4, 1, 1), x(3)),
        op("Conv", x(2, 3, 11), const(4, 3, 3), const(4), dilations=[2], pads=[3, 1]),
        op("Conv", x(1, 4, 9), const(4, 1, 5), group=4, pads=[2, 2], strides=[2]),
        op("Conv", x(1, 2, 4, 3, 3), const(3, 2, 2, 2, 2), const(3), pads=[1, 0, 1, 0, 1, 1], strides=[2, 1, 1]),
        op("Conv", x(2, 4, 4, 2, 3), const(6, 2, 2, 1, 2), group=2, dilations=[2, 1, 1]),
        op("Conv", x(0, 2, 4, 4), const(3, 2, 3, 3)),
    ),
    table(
        op("Conv", image, const(3, 4, 3, 3), strides=[0, 1]),
        op("Conv", image, const(3, 4, 3, 3), pads=[1, 1]),
        op("Conv", image, const(3, 4, 3, 3), pads=[-1, 0, 0, 0]),
        op("Conv", image, const(3, 4, 3, 3), kernel_shape=[2, 2]),
        op("Conv", image, const(3, 4, 3, 3), group=0),
        op("Conv", image, const(3, 3, 3, 3)),
        op("Conv", image, const(3, 4, 3)),
        op("Conv", image, const(3, 4, 3, 3), dilations=[2**40, 1]),
        op("ConvTranspose", image, const(4, 1, 2, 2), group=3),
        op("ConvTranspose", image, const(4, 1, 2, 2), pads=[9, 0, 9, 0]),
        op("Col2Im", x(1, 4, 5), [3, 3], [2, 2]),
        op("Col2Im", x(1, 4, 4), [3, 3], [4]),
        error="invalid-model",
    ),
    # Constants for each channel fold into a convolution, and nothing else does.
    table(
        op("Relu", normalized(op("Conv", image, const(3, 4, 2, 2)), 3)),
        normalized(op("Conv", image, const(8, 1, 2, 2), const(8), group=4), 8),
        normalized(op("Relu", op("Conv", x(1, 2, 6), const(3, 2, 2), const(3))), 3),
        op("Relu", normalized(op("ConvTranspose", x(1, 2, 6), const(2, 3, 3), strides=[2]), 3)),
        op("Sub", op("Mul", 0.5, plain), const(4, 1, 1)),
        op("Sub", const(4, 1, 1), plain),
        op("Add", op("Mul", plain, const(5)), const(7, 1)),
        op("Add", op("Mul", plain, const(4, 1, 1)), plain),
        op("Mul", op("Conv", image, const(1, 4, 1, 1)), const(3, 1, 1)),
        op("Mul", op("Reshape", op("Transpose", plain, perm=[0, 2, 3, 1]), [-1, 2]), const(2)),
    ),
    row(op("Conv", x(1, 1, 2, 2, 2, 2), const(1, 1, 1, 1, 1, 1)), error="unsupported-operator"),
    row(op("Conv", image, const(3, 4, 3, 3), auto_pad="SAME"), error="unsupported-operator"),
    row(
        op("ConvTranspose", x(2, 3, 3, 4), const(3, 2, 3, 2), const(2), strides=[2, 2], pads=[1, 0, 0, 1]),
        types=["float32", "float16"],
        opset=[7, 22],
    ),
    table(
        op("ConvTranspose", x(1, 3, 3, 4), const(3, 4, 2, 2), const(4), strides=[2, 2]),
        op("ConvTranspose", x(1, 2, 3, 3), const(2, 3, 3, 3), strides=[3, 2], pads=[1, 1, 1, 1], output_padding=[2, 1]),
        op("ConvTranspose", x(1, 2, 3, 3), const(2, 3, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER"),
        op("ConvTranspose", x(1, 2, 3, 3), const(2, 3, 3, 3), strides=[2, 2], auto_pad="SAME_LOWER"),
        op("ConvTranspose", x(1, 2, 3, 3), const(2, 3, 3, 3), const(3), strides=[2, 2], output_shape=[6, 8]),
        op("ConvTranspose", x(1, 2, 3, 3), x(2, 3, 2, 3), x(3), strides=[3, 1], dilations=[1, 2]),
        op("ConvTranspose", x(2, 4, 3, 3), const(4, 3, 3, 2), const(6), group=2, strides=[2, 3], pads=[1, 0, 0, 1]),
        op("ConvTranspose", x(1, 4, 4, 3), x(4, 2, 2, 2), group=2, strides=[2, 1], pads=[3, 0, 2, 0], dilations=[1, 2]),
        op(
            "ConvTranspose",
            x(1, 2, 2, 3),
            const(2, 1, 2, 3),
            const(2),
            group=2,
            strides=[4, 2],
            dilations=[1, 2],
            output_padding=[3, 1],
        ),
        op("ConvTranspose", x(2, 3, 5), const(3, 4, 8), const(4), strides=[4], pads=[2, 2]),
        op("ConvTranspose", x(1, 3, 1), const(3, 4, 5), const(4), strides=[3], pads=[2, 2]),
        op(
            "ConvTranspose", x(1, 4, 5), const(4, 1, 3), const(4), group=4, strides=[2], pads=[1, 1], output_padding=[1]
        ),
        op(
            "ConvTranspose",
            x(1, 2, 2, 3, 2),
            const(2, 3, 3, 2, 2),
            const(3),
            strides=[2, 1, 2],
            pads=[1, 0, 0, 0, 1, 1],
        ),
        op("ConvTranspose", x(1, 4, 2, 2, 2), const(4, 1, 2, 2, 3), group=2, strides=[2, 2, 1]),
    ),
    table(
        op("Col2Im", x(2, 12, 8), [4, 5], [2, 3], strides=[1, 2], pads=[0, 1, 1, 0], dilations=[1, 1]),
        op("Col2Im", x(1, 8, 4), [3, 3, 2], [2, 2, 2], dilations=[2, 1, 1], pads=[1, 0, 0, 0, 0, 0]),
    ),
    table(
        op("CausalConvWithState", x(2, 4, 5), const(4, 1, 3), const(4), x(2, 4, 2), activation="silu", outputs=2),
        op("CausalConvWithState", x(1, 3, 2), const(3, 1, 3), dilation=2, outputs=2),
        opset=29,
    ),
]
