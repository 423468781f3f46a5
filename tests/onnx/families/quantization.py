import numpy as np

from rows import const, element_type, given, op, row, table, x

U8, I8 = np.uint8, np.int8
ZERO = U8(120)
TIES = [-300, -3.5, -2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 3.5, 300]


def scales(*shape):
    return const(*shape, span=(0.004, 0.012))


def weights(*shape, dtype="int8"):
    return const(*shape, dtype=dtype)


def rounded(value, scale, zero):
    return op("DequantizeLinear", op("QuantizeLinear", value, scale, zero), scale, zero)


def qdq_conv(value, shape, dtype="int8", zero=None, **attributes):
    """A layer as onnxruntime's quantizer writes it, for an input whose scale is 1/64."""
    factors = np.linspace(0.001, 0.002, shape[0], dtype=np.float32)
    kernel = op("DequantizeLinear", weights(*shape, dtype=dtype), factors, zero, axis=0)
    bias = op("DequantizeLinear", const(shape[0], dtype="int32", span=(-9000, 9000)), factors / 64, axis=0)
    return op("Conv", value, kernel, bias, **attributes)


def qdq_block(zero, dtype="int8", asymmetric=False):
    def layer(value, *shape, **attributes):
        zeros = const(shape[0], dtype=dtype, span=(100, 127)) if asymmetric else None
        return qdq_conv(rounded(value, 1 / 64, zero), shape, dtype, zeros, **attributes)

    wide = op("Relu", layer(x(1, 3, 6, 6), 8, 3, 3, 3, pads=[1] * 4))
    return op("QuantizeLinear", layer(layer(wide, 8, 1, 3, 3, group=8), 5, 8, 1, 1), 0.05, zero)


def linear_conv(image, kernel, scale, zero, x_zero=ZERO, bias=None, **attributes):
    return op("QLinearConv", image, 0.02, x_zero, kernel, scale, zero, 0.07, x_zero, bias, **attributes)


def dynamic(op_type, value, kernel, zero, scale, bias=None, **attributes):
    quantized = op("DynamicQuantizeLinear", value, outputs=3)
    sums = op(op_type, quantized[0], kernel, quantized[2], zero, **attributes)
    sums = sums if bias is None else op("Add", sums, bias)
    return op("Mul", op("Cast", sums, to=element_type("float32")), op("Mul", quantized[1], scale))


def image(*shape, dtype="uint8"):
    return x(*shape, dtype=dtype)


first = linear_conv(image(1, 3, 7, 7), weights(4, 3, 2, 2), scales(4), np.zeros(4, I8))
pooled = op("MaxPool", first, kernel_shape=[2, 2], strides=[2, 2])

# tests/node/onnx-quantized.test.js checks that the rows whose names start with "fast" use no reference kernel.
ROWS = [
    table(*(op("QuantizeLinear", given(TIES), 1.0, zero) for zero in (None, U8(3), I8(-1))), opset=[10, 21]),
    table(*(op("QuantizeLinear", given(TIES), 0.004, zero) for zero in (np.uint16(3), np.int16(-1))), opset=21),
    op("QuantizeLinear", given(TIES), given(1.0, 0.5, -1.0), given(3, 4, dtype="uint8")),
    op("QuantizeLinear", x(9), -0.1, I8(3)),
    op("QuantizeLinear", x(9), 0.01, output_dtype=element_type("int8")),
    row(op("QuantizeLinear", x(9), 0.02, I8(3)), types=["float16"]),
    op("QuantizeLinear", x(2, 3, 4), scales(3), const(3, dtype="uint8")),
    op("QuantizeLinear", x(2, 3, 4), x(4, span=(0.01, 0.02)), x(4, dtype="int8"), axis=-1),
    op("QuantizeLinear", x(2, 7), scales(2, 3), const(2, 3, dtype="int8"), block_size=3),
    row(rounded(x(3, 5), 0.3, const(dtype="int4")), name="of int4"),
    row(rounded(x(3, 5), 0.3, const(dtype="uint4")), name="of uint4"),
    row(
        op("Concat", *(op("QuantizeLinear", x(5), scale, U8(9)) for scale in (0.01, 0.1)), image(2), axis=0),
        operator="QuantizeLinear",
    ),
    row(op("QuantizeLinear", x(2, 3), scales(2)), error="invalid-model"),
    row(op("DequantizeLinear", x(9), 0.1), types=["float32"], error="invalid-model", name="of floats"),
    *(
        row(op("DequantizeLinear", x(9, dtype=dtype), 0.1, const(dtype=dtype)), name=f"of {dtype}")
        for dtype in ("int8", "uint8", "int16", "uint16")
    ),
    op("DequantizeLinear", x(9, dtype="int32", span=(-(2**30), 2**30)), 0.1),
    row(op("DequantizeLinear", image(9), 0.1, U8(7)), types=["float16"]),
    row(op("DequantizeLinear", image(9), np.float16(0.1), output_dtype=element_type("float32")), source="reference"),
    op("DequantizeLinear", image(2, 3), [0.5, 0.0, -2.0], const(3, dtype="uint8")),
    op("DequantizeLinear", image(2, 3), x(2), image(2), axis=0),
    op("DequantizeLinear", image(7, 2), x(3, 2), image(3, 2), axis=0, block_size=3),
    row(op("DequantizeLinear", image(7, 2), x(2, 2), axis=0, block_size=3), error="invalid-model"),
    row(
        op(
            "MatMul",
            x(2, 40),
            op("DequantizeLinear", weights(40, 9, dtype="int4"), scales(3, 9), axis=0, block_size=16),
        ),
        name="fast with blocks",
    ),
    row(
        op("DequantizeLinear", op("Gather", weights(6, 8, dtype="uint8"), given([1, 5])), 0.1, U8(9)), name="fast rows"
    ),
    row(qdq_block(U8(121)), steps=1, name="fast with uint8 and int8"),
    row(qdq_block(I8(-7)), steps=1, name="fast with int8"),
    row(qdq_block(U8(121), "uint8", asymmetric=True), steps=1, name="fast with uint8 zero points"),
    row(qdq_block(I8(-7), asymmetric=True), steps=1, name="fast with int8 zero points"),
    row(op("DynamicQuantizeLinear", x("n", 5), outputs=3), sizes=[{"n": 1}, {"n": 7}]),
    op("DynamicQuantizeLinear", given([0.0, 0.0], [1.0, 3.0], [-1.0, -3.0], [-1.0, 0.5, 1.5, 254.0]), outputs=3),
    *(
        row(dynamic("MatMulInteger", x(2, 3, depth), weights(depth, 11, dtype=dtype), zero, scales(11)), name=name)
        for name, depth, dtype, zero in [
            ("fast with int8", 300, "int8", None),
            ("fast with uint8", 21, "uint8", U8(130)),
            ("fast with zero points", 21, "uint8", const(11, dtype="uint8")),
        ]
    ),
    row(
        dynamic("MatMulInteger", x(3, 300), weights(300, 2), I8(0), 0.1, x(2, dtype="int32")),
        name="fast with a bias",
    ),
    row(dynamic("MatMulInteger", x(2, 2, 300), image(2, 300, 2), image(), 0.1), name="fast with two inputs"),
    *(
        row(dynamic("ConvInteger", x(*shape), weights(*kernel, dtype="uint8"), U8(99), 0.1, **attributes), name=name)
        for name, shape, kernel, attributes in [
            ("fast and padded", (2, 30, 4, 3), (5, 30, 3, 3), {"pads": [1, 2, 0, 1]}),
            ("fast and dilated", (1, 6, 20), (6, 3, 3), {"dilations": [3], "pads": [3, 3], "group": 2}),
            ("fast and pointwise", (1, 5, 3, 3), (1, 5, 1, 1), {}),
            ("fast and depthwise", (1, 4, 5, 5), (4, 1, 3, 3), {"group": 4, "strides": [2, 2]}),
        ]
    ),
    op("MatMulInteger", image(2, 1, 3, 4), image(3, 4, 2, dtype="int8"), image(), x(dtype="int8")),
    op("MatMulInteger", image(4), weights(4, 5), U8(200), const(5, dtype="int8")),
    op("MatMulInteger", image(3, 4, dtype="int8"), weights(4)),
    row(op("MatMulInteger", image(3, 4), weights(4, 3), image(3, 1)), source="reference"),
    row(
        op("MatMulInteger", x(1, 601, dtype="uint8", span=(254, 255)), const(601, 3, dtype="uint8", span=(254, 255))),
        name="with sums that a float32 cannot hold",
    ),
    op("MatMulInteger", image(2, 700), image(700, 2), U8(250), U8(1)),
    op("ConvInteger", image(1, 40, 3, 3), weights(3, 40, 3, 3, dtype="uint8"), U8(250), pads=[0, 1, 0, 0]),
    row(op("MatMulInteger", x(3, 4), weights(4, 5)), error="invalid-model"),
    op("ConvInteger", image(1, 2, 4, 4), image(3, 2, 2, 2), image(), image(), pads=[1] * 4),
    row(op("ConvInteger", image(1, 2, 4, 4), weights(3, 2, 2, 2), U8(4), weights(3), pads=[1] * 4), source="reference"),
    op("ConvInteger", image(1, 2, 3, 3, 3), weights(3, 2, 2, 2, 2, dtype="uint8"), U8(4), U8(100), pads=[1] * 6),
    *(
        row(op("QLinearMatMul", image(2, 3, 9), 0.02, U8(120), *operand, 0.07, U8(99)), steps=1, name=name)
        for name, operand in [
            ("fast with int8", (weights(9, 5), scales(5), np.zeros(5, I8))),
            ("fast with uint8", (weights(9, 2, dtype="uint8"), 0.01, U8(131))),
            ("fast with a zero point", (weights(9, 5), 0.01, I8(-9))),
            ("fast with two inputs", (image(2, 9, 5), 0.01, U8(131))),
        ]
    ),
    row(
        linear_conv(pooled, weights(6, 4, 2, 2), 0.01, I8(0), bias=const(6, dtype="int32", span=(-9000, 9000))),
        steps=1,
        name="fast after a pool",
    ),
    table(
        linear_conv(image(1, 4, 9), weights(6, 2, 3, dtype="uint8"), 0.01, U8(125), group=2, auto_pad="SAME_UPPER"),
        linear_conv(image(1, 3, 4, 4, dtype="int8"), weights(3, 1, 3, 3), scales(3), I8(0), I8(5), group=3),
        linear_conv(image(1, 2, 3, 3, 3), image(2, 2, 2, 2, 2), x(2, span=(0.005, 0.01)), U8(125)),
        steps=1,
    ),
]
