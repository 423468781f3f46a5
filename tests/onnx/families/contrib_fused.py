import math

import numpy as np

from rows import MICROSOFT, const, given, op, row, table, x


def contrib(op_type, *operands, **attributes):
    return op(op_type, *operands, domain=MICROSOFT, **attributes)


def conv(activation, *parameters, addend=None):
    operands = [x(1, 2, 4, 4), const(3, 2, 2, 2), const(3), addend]
    return contrib("FusedConv", *operands, activation=activation, activation_params=list(parameters) or None)


def gemm(activation, **attributes):
    return contrib("FusedGemm", x(3, 4), const(5, 4), const(5), transB=1, activation=activation, **attributes)


def ids(high):
    return x(2, 3, dtype="int32", span=(0, high))


# onnxruntime computes the next two on GPUs only.
def split_gelu(value, bias):
    left, right = np.split(value + bias, 2, axis=-1)
    return (left * right * (1 + np.vectorize(math.erf)(right / math.sqrt(2))) / 2).astype(np.float32)


def group_norm(value, gamma, beta):
    groups = value.reshape(2, 6, 2, 2)
    centered = groups - groups.mean((1, 3), keepdims=True)
    y = (centered / np.sqrt(groups.var((1, 3), keepdims=True) + 1e-5)).reshape(value.shape) * gamma + beta
    return y / (1 + np.exp(-y))


MASK = given([[1, 1, 0], [1, 0, 0]], dtype="int32")
TABLES = [const(7, 4), const(5, 4), const(2, 4), const(4), const(4)]
BYTES = [const(*each.shape, dtype="uint8") for each in TABLES]

ROWS = [
    contrib("Gelu", x(2, 9)),
    contrib("BiasGelu", x(2, 9), const(9)),
    contrib("FastGelu", x(2, 9)),
    contrib("FastGelu", x(2, 9), const(9)),
    contrib("QuickGelu", x(9)),
    contrib("QuickGelu", x(9), alpha=1.0),
    row(contrib("BiasAdd", x(1, 2, 4), const(4), x(1, 2, 4)), source=lambda a, skip, bias: a + bias + skip),
    row(contrib("BiasSplitGelu", x(1, 2, 6), const(6)), source=split_gelu),
    row(contrib("GroupNorm", x(2, 2, 3, 4), const(4), const(4), groups=2, activation=1), source=group_norm),
    row(contrib("GroupNorm", x(), const(4), const(4), groups=2, activation=1), error="invalid-model"),
    *map(conv, ["Relu", "Sigmoid", "Tanh"]),
    conv("Clip", -1.0, 2.0),
    conv("LeakyRelu", 0.2),
    conv("HardSigmoid", 0.3, 0.4),
    conv("Relu", addend=x(1, 3, 3, 3)),
    row(conv("Unknown"), error="unsupported-operator"),
    *map(gemm, ["Relu", "Softplus", "Softsign"]),
    gemm("LeakyRelu", activation_alpha=0.3, alpha=0.5),
    gemm("HardSigmoid", activation_alpha=0.3, activation_beta=0.4),
    gemm("Selu", activation_alpha=1.5, activation_gamma=1.1),
    contrib("FusedMatMul", x(2, 4, 3), x(2, 5, 4), transA=1, transB=1, alpha=0.5),
    contrib("FusedMatMul", x(3, 2, 6, 4), x(5, 2, 6, 4), transBatchA=1, transBatchB=1, transB=1),
    contrib("FusedMatMul", x(4), const(5, 4), transA=1, transB=1),
    contrib("TransposeMatMul", x(3, 4), x(5, 4), transB=1),
    table(
        contrib("SkipLayerNormalization", x(2, 3, 8), x(2, 3, 8), const(8), const(8), const(8), outputs=[1, 0, 0, 1]),
        contrib("SkipSimplifiedLayerNormalization", x(2, 3, 8), x(2, 3, 8), const(8), const(8), outputs=[1, 0, 0, 1]),
        types=["float32", "float16"],
        half_share=2e-3,
    ),
    contrib("SkipLayerNormalization", x(2, 3, 8), x(3, 8), const(8), epsilon=0.1, outputs=3),
    contrib("SkipSimplifiedLayerNormalization", x(3, 8), x(3, 8), const(8), epsilon=0.1, outputs=3),
    contrib("EmbedLayerNormalization", ids(6), ids(1), *TABLES, MASK, outputs=3),
    contrib("EmbedLayerNormalization", ids(6), None, *TABLES[:2], None, *TABLES[3:], None, ids(4), outputs=2),
    contrib(
        "EmbedLayerNormalization", ids(6), ids(1), *TABLES, given([[0, 1, 1], [1, 0, 2]], dtype="int32"), outputs=2
    ),
    contrib(
        "QEmbedLayerNormalization",
        ids(6),
        ids(1),
        *BYTES,
        MASK,
        0.01,
        0.02,
        0.03,
        0.01,
        0.02,
        *np.arange(120, 125, dtype=np.uint8),
        outputs=2,
    ),
]
