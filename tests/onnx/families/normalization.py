from collections.abc import Callable

from rows import Drawn, const, op, row, table, x

image = x(2, 4, 3, 5)
HALF = ["float32", "float16"]


def statistics(*shape: int, make: Callable[..., Drawn] = const, dtype: str | None = None) -> list[Drawn]:
    return [make(*shape, dtype=dtype) for _ in range(3)] + [make(*shape, dtype=dtype, span=(0.5, 2))]


ROWS = [
    row(op("BatchNormalization", image, *statistics(4), epsilon=0.01), types=HALF, opset=[7, 9, 15]),
    row(op("BatchNormalization", image, *statistics(4, 3, 5), spatial=0), opset=7),
    row(op("BatchNormalization", image, *statistics(4, dtype="float32")), types=["float16"]),
    table(
        op("BatchNormalization", x(3, 4), *statistics(4, make=x)),
        op("BatchNormalization", x(5), *statistics(1)),
        op("BatchNormalization", x(2, 4, 3), *statistics(4), training_mode=1, momentum=0.7, outputs=3),
    ),
    row(op("BatchNormalization", image, *statistics(4), outputs=5), opset=9, error="unsupported-operator"),
    row(op("InstanceNormalization", image, const(4), const(4)), types=HALF, opset=[7, 22]),
    row(op("InstanceNormalization", x(2, 3, 9), x(3), x(3), epsilon=0.1)),
    row(op("GroupNormalization", image, const(4), const(4), num_groups=2), opset=21),
    row(op("GroupNormalization", x(2, 6, 5), x(6), x(6), num_groups=3, epsilon=0.1), opset=21),
    row(op("GroupNormalization", image, const(2), const(2), num_groups=2), opset=18),
    row(op("LayerNormalization", image, const(5), const(5), outputs=3), types=HALF, opset=17),
    row(op("LayerNormalization", image, const(5), const(5)), opset=12),
    table(
        op("LayerNormalization", image, x(3, 5), axis=2, epsilon=0.1),
        op("LayerNormalization", image, const(5), const(4, 1, 1), axis=1),
        op("RMSNormalization", image, const(3, 5), axis=-2),
        op("RMSNormalization", image, const(1), epsilon=0.1),
    ),
    row(op("RMSNormalization", image, const(5)), types=["float16"], half_share=2e-3),
    row(op("SimplifiedLayerNormalization", image, const(5), axis=-1, epsilon=1e-6), types=HALF, opset=14),
    row(op("LRN", image, size=3, alpha=0.5, beta=0.6, bias=1.5), opset=[7, 13]),
    table(op("LRN", x(2, 5, 3), size=2, alpha=0.5), op("LRN", image, size=12, alpha=0.5), source="reference"),
    table(op("LpNormalization", image), op("LpNormalization", image, axis=1, p=1), types=["float32", "float64"]),
    row(op("LpNormalization", x(2, 3, span=(1e30, 2e30))), source="reference"),
    row(op("MeanVarianceNormalization", image, across_channels=1), opset=8),
    row(op("MeanVarianceNormalization", image, normalize_variance=0), opset=8),
    table(op("MeanVarianceNormalization", image), op("MeanVarianceNormalization", image, axes=[1, 2]), opset=[9, 13]),
    table(
        op("BatchNormalization", image, *statistics(3)),
        op("InstanceNormalization", image, const(3), const(4)),
        op("GroupNormalization", image, const(4), const(4), num_groups=3),
        op("GroupNormalization", image, const(4), const(4), num_groups=0),
        op("LayerNormalization", image, const(4)),
        op("LayerNormalization", image, const(5), axis=4),
        op("LRN", image, size=0),
        op("LpNormalization", image, p=3),
        error="invalid-model",
    ),
]
