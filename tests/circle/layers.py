"""Ordinary layers and functions. tico writes them in forms that TFLite's converter does not."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from converted import Formula, convert
from trial import Trial


def side_by_side(name: str, x: Tensor, *layers: nn.Module) -> Trial:
    return convert(name, Formula(lambda *given: [layer(given[-1]) for layer in given[:-1]], *layers), [x])


def layers() -> Iterator[Trial]:
    image, sequence = torch.randn(2, 4, 7, 8), torch.randn(2, 4, 9)
    yield side_by_side(
        "convolutions",
        image,
        nn.Conv2d(4, 3, (2, 3), (2, 1), (1, 2), bias=False),
        nn.Conv2d(4, 3, 3, padding="same", dilation=2),
        nn.Conv2d(4, 6, 3, groups=2),
        nn.Conv2d(4, 8, 3, 2, 1, groups=4),
        nn.ConvTranspose2d(4, 3, 2, 2),
        nn.ConvTranspose2d(4, 3, 4, 2, 1),
        nn.ConvTranspose2d(4, 3, 3, 2, 1, output_padding=1),
    )
    yield side_by_side("3D convolution", torch.randn(1, 2, 4, 5, 5), nn.Conv3d(2, 3, (2, 3, 3), padding=(0, 1, 1)))
    yield side_by_side(
        "pools and resizing",
        image,
        nn.MaxPool2d(2),
        nn.MaxPool2d(3, 1, 1),
        nn.AvgPool2d(2),
        nn.AvgPool2d(3, 2, 1),
        nn.AvgPool2d(3, 1, 1, count_include_pad=False),
        nn.Upsample(scale_factor=2),
        nn.PixelShuffle(2),
    )
    yield side_by_side(
        "norms", image, nn.GroupNorm(2, 4), nn.LayerNorm([7, 8]), nn.InstanceNorm2d(4, affine=True), nn.RMSNorm(8, 0.1)
    )
    yield side_by_side(
        "activations",
        image * 3,
        *(nn.ELU(), nn.GELU(), nn.GELU("tanh"), nn.Hardswish(), nn.Hardsigmoid(), nn.ReLU6()),
        *(nn.LeakyReLU(0.2), nn.PReLU(4), nn.SiLU(), nn.Sigmoid(), nn.Softmax(3), nn.Softplus(), nn.Tanh()),
    )
    yield side_by_side(
        "sequences",
        sequence,
        nn.Conv1d(4, 3, 3, 2, 1),
        nn.Conv1d(4, 4, 3, dilation=2, groups=4),
        nn.Linear(9, 2, bias=False),
        nn.TransformerEncoderLayer(9, 3, 12),
    )
    yield convert(
        "cells", Formula(lambda a, b, x: [a(x), b(x)], nn.GRUCell(3, 4), nn.LSTMCell(3, 4)), [torch.randn(2, 3)]
    )

    def arithmetic(x: Tensor, y: Tensor) -> list[Tensor]:
        positive = x.abs() + 0.5
        powers = [positive**1.5, x**2, x**3, positive.sqrt(), positive.rsqrt(), positive.reciprocal(), x.exp()]
        others = [positive.log(), positive.log1p(), x.sin(), x.cos(), (x * 4).round(), 1 - x, y / positive]
        return [*powers, *others, x.maximum(y), x.minimum(y), x.clamp(min=0.3), x @ x.mT, x[0] @ x[1].T]

    def logic(x: Tensor, y: Tensor) -> list[Tensor]:
        masks = [x > y, x <= 0, (x >= y) & (x < y + 1), (x > 0).logical_not(), x.round() == 1, x.round() != 0]
        return [*masks, (x > 1).any(1), x.where(x > y, y), x.masked_fill(y > 0, -2), (x * 3).int(), (x > 0).float()]

    def reductions(x: Tensor, _: Tensor) -> list[Tensor]:
        return [x.sum((0, 2)), x.mean(-1, True), x.argmax(1), x.max(2).values, x.cumsum(1), (x > 0).long().cumsum(2)]

    def movement(x: Tensor, y: Tensor) -> list[Tensor]:
        parts = [x[:, 1:, ::2], x[1], x[..., 8], *x.split([1, 3], 1), x[:1].squeeze(0), x.permute(2, 0, 1)]
        return [*parts, torch.stack([x, x + 1], 1), y.expand(3, 9), y[None].repeat(2, 1), functional.pad(x, (1, 2))]

    for function in [arithmetic, logic, reductions, movement]:
        yield convert(function.__name__, Formula(function), [sequence, torch.randn(9)])

    def lookups(table: nn.Module, x: Tensor, ids: Tensor) -> list[Tensor]:
        return [table(ids), x[:, ids[0]], x.index_select(2, ids[1]), x[0].gather(1, ids), x[0][ids[0], ids[1]], ids * 2]

    yield convert("lookups", Formula(lookups, nn.Embedding(4, 5)), [sequence, torch.randint(4, (4, 3))])
