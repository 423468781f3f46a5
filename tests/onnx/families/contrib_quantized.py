import numpy as np

from rows import MICROSOFT, const, given, op, row, table, x

U8, I8 = np.uint8, np.int8
ZERO = U8(120)


def contrib(op_type, *operands, **attributes):
    return op(op_type, *operands, domain=MICROSOFT, **attributes)


def quantized(*shape, scale=0.02, zero=ZERO):
    return x(*shape, dtype=zero.dtype), scale, zero


def scales(*shape):
    return const(*shape, span=(0.004, 0.012))


def bias(*shape):
    return const(*shape, dtype="int32", span=(-9000, 9000))


def lstm(directions, dtype, parameters, *optional, **attributes):
    weights = [const(directions, depth, 12, dtype=dtype) for depth in (5, 3)]
    rest = [*optional, None, None, None, None, None][:5]
    operands = [x(4, 2, 5), *weights, *rest, *parameters(), *parameters()]
    return contrib("DynamicQuantizeLSTM", *operands, hidden_size=3, outputs=3, **attributes)


RESULT = (0.03, U8(99))
WEIGHTS = const(9, 5, dtype="int8")

ROWS = [
    contrib("QuantizeLinear", x(2, 3), scales(3), const(3, dtype="int16"), axis=1),
    contrib("NhwcMaxPool", x(1, 5, 4, 3, dtype="uint8"), kernel_shape=[3, 2], pads=[1] * 4, strides=[2, 1]),
    contrib("DequantizeLinear", x(2, 3, dtype="uint16"), 0.1, np.uint16(7)),
    *(
        row(each, steps=1, name=f"fast {name}")
        for name, each in [
            ("broadcast", contrib("QLinearAdd", *quantized(2, 9), *quantized(9, scale=0.01), *RESULT)),
            ("of int8", contrib("QLinearMul", *quantized(9, zero=I8(3)), *quantized(9, zero=I8(-9)), 0.03, I8(1))),
            ("table", contrib("QLinearSigmoid", *quantized(30), 1 / 256, U8(0))),
            ("table", contrib("QLinearLeakyRelu", *quantized(30), *RESULT, alpha=0.2)),
            ("parts", contrib("QLinearConcat", *RESULT, *quantized(2, 3), x(2, 4, dtype="uint8"), *RESULT, axis=-1)),
            (
                "choice",
                contrib("QLinearWhere", x(9, dtype="bool"), *quantized(2, 9), *quantized(9, scale=0.01), *RESULT),
            ),
            ("mean", contrib("QLinearGlobalAveragePool", *quantized(2, 3, 4, 4), 0.004, U8(99))),
            ("mean", contrib("QLinearGlobalAveragePool", *quantized(2, 4, 4, 3), 0.004, U8(99), channels_last=1)),
            (
                "window",
                contrib("QLinearAveragePool", *quantized(1, 2, 5, 5), *RESULT, kernel_shape=[3, 2], pads=[1] * 4),
            ),
            ("rows", contrib("QLinearSoftmax", *quantized(2, 3, 4), 1 / 256, U8(0), opset=13, axis=1)),
            ("flattened", contrib("QLinearSoftmax", *quantized(2, 3, 4), 1 / 256, U8(0), opset=11, axis=1)),
            (
                "layer",
                contrib("QGemm", *quantized(3, 5), WEIGHTS, scales(9), np.zeros(9, I8), bias(9), *RESULT, transB=1),
            ),
        ]
    ),
    table(
        contrib("QLinearAdd", x(9, dtype="int8"), 0.01, I8(0), x(9, dtype="int8"), given(0.02), I8(1), 0.03),
        contrib(
            "QLinearAveragePool",
            *quantized(1, 5, 5, 2),
            *RESULT,
            kernel_shape=[3, 3],
            pads=[1] * 4,
            strides=[2, 2],
            count_include_pad=1,
            channels_last=1,
        ),
        contrib(
            "QLinearConv",
            *quantized(1, 4, 4, 3),
            const(4, 3, 2, 2, dtype="int8"),
            0.004,
            I8(0),
            *RESULT,
            channels_last=1,
        ),
        contrib("QGemm", *quantized(9, 3), WEIGHTS, 0.01, I8(0), bias(3, 1), *RESULT, transA=1, alpha=0.5),
        steps=1,
    ),
    contrib("QGemm", *quantized(3, 9), WEIGHTS, scales(5), np.zeros(5, I8), bias(), alpha=2.0),
    row(
        lstm(2, "int8", lambda: [scales(2, 12), np.zeros((2, 12), I8)], const(2, 24), direction="bidirectional"),
        name="fast in both directions",
    ),
    lstm(
        1, "uint8", lambda: [scales(1), np.array([125], U8)], None, None, x(1, 2, 3), x(1, 2, 3), const(1, 9), clip=1.0
    ),
    row(contrib("DynamicQuantizeMatMul", x(2, 3, 9), WEIGHTS, scales(5), None, const(5)), name="fast with int8"),
    row(
        contrib("DynamicQuantizeMatMul", x(3, 9), const(9, 5, dtype="uint8"), scales(5), const(5, dtype="uint8")),
        name="fast with uint8",
    ),
    row(
        contrib(
            "MatMulIntegerToFloat",
            x(2, 3, 9, dtype="uint8"),
            WEIGHTS,
            given(0.02),
            scales(5),
            x(dtype="uint8"),
            None,
            const(5),
        ),
        name="fast with weights",
    ),
    contrib("MatMulIntegerToFloat", x(2, 3, 9, dtype="uint8"), x(2, 9, 5, dtype="uint8"), 0.02, 0.01, U8(3), U8(100)),
]
