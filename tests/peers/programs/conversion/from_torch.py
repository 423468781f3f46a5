"""Converts small, seeded, untrained PyTorch models into ../models. Needs requirements-torch.txt."""

from pathlib import Path

import litert_torch
import torch
from ai_edge_quantizer import quantizer, recipe
from torch import nn

MODELS = Path(__file__).parent.parent / "models"
# As in ../converted.py.
VOCABULARY = 10


class Outputs(nn.Module):
    """A recurrent layer without its final state."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.layer(x)[0]


def cnn() -> list[nn.Module]:
    stem = [nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)]
    separable = [nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.Hardswish(), nn.Conv2d(8, 6, 1)]
    return [*stem, *separable, nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(24, 12)]


def decoder() -> list[nn.Module]:
    first = [nn.ConvTranspose2d(4, 8, 2, 2), nn.GroupNorm(2, 8), nn.SiLU(), nn.PixelShuffle(2)]
    second = [nn.ReflectionPad2d(1), nn.Conv2d(2, 2, 3, 2), nn.InstanceNorm2d(2, affine=True)]
    return [*first, *second, nn.Upsample(scale_factor=1.5, mode="bilinear"), nn.Tanh()]


def audio() -> list[nn.Module]:
    first = [nn.Conv1d(2, 8, 3, dilation=2), nn.GLU(dim=1), nn.Conv1d(4, 6, 3, groups=2), nn.Softplus()]
    return [*first, nn.AvgPool1d(2), nn.LogSoftmax(dim=1)]


def recurrent() -> list[nn.Module]:
    return [Outputs(nn.LSTM(3, 4, batch_first=True, bidirectional=True)), Outputs(nn.GRU(8, 3, batch_first=True))]


def transformer() -> list[nn.Module]:
    encoder = nn.TransformerEncoderLayer(8, 2, 12, activation="gelu", batch_first=True)
    return [nn.Embedding(VOCABULARY, 8), encoder, nn.RMSNorm(8), nn.Linear(8, VOCABULARY)]


TABLE = [
    (cnn, (1, 3, 8, 8), torch.float32, ["float", "dynamic_range", "int8"]),
    (decoder, (1, 4, 3, 2), torch.float32, ["float"]),
    (audio, (2, 2, 14), torch.float32, ["float"]),
    (recurrent, (1, 2, 3), torch.float32, ["float"]),
    (transformer, (1, 5), torch.int64, ["float", "dynamic_range"]),
]


def draw(shape: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    return torch.rand(shape) * 2 - 1 if dtype.is_floating_point else torch.randint(VOCABULARY, shape)


def build(layers: list[nn.Module]) -> nn.Module:
    model = nn.Sequential(*layers).eval().requires_grad_(False)
    # Some biases start at zero and gains at one, and the converter would drop both.
    for each in model.parameters():
        each += torch.rand_like(each) * 0.4 - 0.2
    return model


def quantize(model: bytes, form: str, samples: list[torch.Tensor]) -> bytes:
    tool = quantizer.Quantizer(
        bytearray(model), recipe.static_wi8_ai8() if form == "int8" else recipe.dynamic_wi8_afp32()
    )
    data = {"serving_default": [{"args_0": each.numpy()} for each in samples]}
    return bytes(tool.quantize(tool.calibrate(data) if tool.need_calibration else None).quantized_model)


if __name__ == "__main__":
    for network, shape, dtype, forms in TABLE:
        torch.manual_seed(1)
        samples = [draw(shape, dtype) for _ in range(20)]
        converted = litert_torch.convert(build(network()), (samples[0],)).model_content()
        for form in forms:
            stored = converted if form == "float" else quantize(converted, form, samples)
            (MODELS / f"torch_{network.__name__}.{form}.tflite").write_bytes(stored)
