import numpy as np

from rows import FLOATS, const, given, op, row, table, x

WIDE = (-6, 6)
EDGES = [-np.inf, -100, -0.0, 0, 100, np.inf]

ROWS = [
    table(
        *(op(name, x(2, 9, span=WIDE)) for name in ("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign")),
        *(op(name, x(2, 9, span=WIDE)) for name in ("Elu", "Selu", "LeakyRelu", "HardSigmoid")),
        opset=[7, 22],
    ),
    table(
        *(op(name, x(9), alpha=2.0, beta=0.3) for name in ("Affine", "ParametricSoftplus", "ScaledTanh")),
        op("ImageScaler", x(2, 3, 2, 3), scale=0.5, bias=[1.0, -2.0, 3.0]),
        opset=7,
    ),
    op("Clip", given(np.float32(EDGES)), None, 1.0),
    op("Elu", x(9), alpha=0.3),
    op("Selu", x(9), alpha=2.0, gamma=0.5),
    op("LeakyRelu", x(9), alpha=-0.2),
    op("HardSigmoid", x(19, span=WIDE), alpha=0.4, beta=0.3),
    op("HardSwish", x(19, span=WIDE)),
    op("ThresholdedRelu", x(19, span=WIDE), alpha=0.5),
    op("Celu", x(9), alpha=2.0),
    op("Celu", x(9), alpha=-2.0),
    op("Mish", x(19, span=(-30, 30))),
    op("Softplus", given(np.float32(EDGES))),
    row(op("Relu", x(9)), types=(*FLOATS, "int8", "int32")),
    table(op("Gelu", x(19, span=WIDE)), op("Gelu", x(19, span=WIDE), approximate="tanh")),
    op("PRelu", x(2, 3, 4, 5), const(3, 1, 1)),
    row(op("Shrink", x(19, span=WIDE), lambd=1.5, bias=0.5), types=["float32", "int32"]),
    row(op("Swish", x(9), alpha=1.7), opset=24),
    row(op("SwiGLU", x(9), x(9), alpha=1.7), opset=28),
    row(op("GeGLU", x(9), x(9), approximate="tanh"), opset=29),
    table(op("Clip", x(9), min=-0.2, max=0.3), op("Clip", given(np.float32(EDGES)), min=0.0), opset=7),
    table(op("Clip", x(9), -0.2, 0.3), op("Clip", x(9), None, 0.1), op("Clip", x(9), 0.5, -0.5), types=FLOATS),
    op("Clip", x(9), given(-0.2, 0.1), given(0.3, 0.2)),
    row(op("Clip", given([2**60 + 1, 5, -7]), np.int64(-3), np.int64(2**60))),
    # Before opset 13 these three take all the axes from theirs on.
    *(
        table(op(name, x(2, 3, 4)), op(name, x(2, 3, 4), axis=0), op(name, x(2, 3, 4), axis=-2), opset=[11, 13])
        for name in ("Softmax", "LogSoftmax", "Hardmax")
    ),
    row(op("Softmax", x("n", 5, span=(-200, 200))), sizes=[{"n": 2}, {"n": 0}]),
]
