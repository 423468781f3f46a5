"""Layers between fake quantizations, which tico folds into integer tensors. Any tensor may have any scale."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from converted import Formula, convert
from trial import Trial

RANGES = {"uint4": (0, 15), "uint8": (0, 255), "int16": (-32768, 32767)}


def rounded(x: Tensor, dtype: str, reach: float) -> Tensor:
    least, most = RANGES[dtype]
    return torch.fake_quantize_per_tensor_affine(x, 2 * reach / (most - least), 0 if least else 120, least, most)


class Weights(nn.Module):
    """With a scale and a zero point for each row, and a bias that is a whole number of the sums' steps."""

    def __init__(self, dtype: str, input_step: float, *shape: int) -> None:
        super().__init__()
        self.range = least, most = RANGES[dtype]
        self.values = nn.Parameter(torch.rand(shape) - 0.5)
        self.register_buffer("scales", (1 + torch.rand(shape[0])) / (most - least))
        self.register_buffer("zeros", (torch.randint(-2, 2, shape[:1]) + most // 2).int() * (least == 0))
        self.bias = nn.Parameter((torch.randn(shape[0]) / self.scales / input_step).round() * self.scales * input_step)

    def forward(self) -> Tensor:
        return torch.fake_quantize_per_channel_affine(self.values, self.scales, self.zeros, 0, *self.range)


def weighted(dtype: str, weights: str) -> Trial:
    def layers(dense: Weights, conv: Weights, depthwise: Weights, x: Tensor) -> list[Tensor]:
        x = rounded(x, dtype, 3) if dtype in RANGES else x
        results = [
            functional.linear(x, dense(), dense.bias),
            functional.conv2d(x, conv(), conv.bias, padding=1),
            functional.conv2d(x, depthwise(), depthwise.bias, groups=4),
        ]
        return [rounded(y, dtype, 7) if dtype in RANGES else y for y in results]

    step = 6 / (65535 if dtype == "int16" else 255)
    parts = [Weights(weights, step, *shape) for shape in [(3, 6), (2, 4, 3, 3), (4, 1, 2, 2)]]
    return convert(f"{weights} weights, {dtype}", Formula(layers, *parts), [torch.randn(1, 4, 5, 6)], committed=True)


def unweighted(dtype: str) -> Trial:
    def functions(x: Tensor, y: Tensor) -> list[Tensor]:
        x, y = rounded(x, dtype, 3), rounded(y, dtype, 2)
        wide = [x + y, x - y, x * y, x @ y.mT, x.sum(3), torch.cat([x, y], 1), x.maximum(y), x.exp(), -x]
        pools = [functional.avg_pool2d(x, 2), functional.max_pool2d(x, 2), x.mean((2, 3))]
        curves = [x.relu(), x.sigmoid(), x.tanh(), x.softmax(3), functional.gelu(x), functional.leaky_relu(x)]
        return [rounded(each, dtype, 5) for each in wide] + [rounded(each, dtype, 1.7) for each in pools + curves]

    return convert(f"functions, {dtype}", Formula(functions), list(torch.randn(2, 1, 2, 4, 4)), committed=True)


def normalized_embedding(dtype: str, weights: str) -> Trial:
    def layers(table: Weights, norm: nn.RMSNorm, ids: Tensor, x: Tensor) -> list[Tensor]:
        normal = functional.rms_norm(rounded(x, dtype, 3), [6], rounded(norm.weight, dtype, 2), 1e-3)
        return [rounded(functional.embedding(ids, table()), dtype, 0.6), rounded(normal, dtype, 4)]

    module = Formula(layers, Weights(weights, 1, 5, 6), nn.RMSNorm(6))
    return convert(
        f"{weights} embedding and RMS norm, {dtype}",
        module,
        [torch.randint(5, (2, 3)), torch.randn(1, 3, 6)],
        committed=True,
    )


def quantized() -> Iterator[Trial]:
    for dtype, weights in [
        ("uint8", "uint8"),
        ("int16", "int16"),
        ("int16", "uint4"),
        ("float32", "uint8"),
        ("float32", "uint4"),
    ]:
        yield weighted(dtype, weights)
    for dtype, weights in [("uint8", "uint8"), ("int16", "uint4")]:
        yield unweighted(dtype)
        yield normalized_embedding(dtype, weights)
