"""Small, untrained PyTorch networks of many kinds."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from torchvision import ops
from torchvision.models import SwinTransformer, convnext, mobilenetv3, resnet, shufflenetv2


@dataclass
class Network:
    make: Callable[[], nn.Module]
    # A size that is a name is free.
    shape: tuple[int | str, ...]
    # The opsets for the exporter that traces, and for the one that uses torch.export.
    opsets: tuple[int, int]
    takes_tokens: bool = False


def classifier(channels: int, *blocks: nn.Module) -> nn.Module:
    stem = [nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU6()]
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 10))


def residual() -> nn.Module:
    narrowing = resnet.Bottleneck(8, 4, 2, nn.Conv2d(8, 16, 1, 2))
    return classifier(16, nn.MaxPool2d(3, 2, 1, ceil_mode=True), resnet.BasicBlock(8, 8), narrowing)


def mobile() -> nn.Module:
    settings = [(8, 3, 16, 8, True, "RE", 1, 1, 1.0), (8, 5, 24, 16, True, "HS", 2, 1, 1.0)]
    configs = [mobilenetv3.InvertedResidualConfig(*each) for each in settings]
    return classifier(16, *(mobilenetv3.InvertedResidual(config, nn.BatchNorm2d) for config in configs))


def shuffled() -> nn.Module:
    blocks = [shufflenetv2.InvertedResidual(8, 16, 2), shufflenetv2.InvertedResidual(16, 16, 1)]
    return classifier(16, *blocks, convnext.CNBlock(16, 0.5, 0))


def upscaler() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 8, 5, padding=2, padding_mode="reflect"),
        nn.InstanceNorm2d(8, affine=True),
        nn.PReLU(8),
        nn.Conv2d(8, 12, 3, padding=2, dilation=2, groups=2),
        nn.PixelShuffle(2),
        nn.Upsample(scale_factor=1.5, mode="bicubic"),
        nn.Tanh(),
    )


def video() -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(2, 4, 3, padding=1),
        nn.BatchNorm3d(4),
        nn.ELU(),
        nn.MaxPool3d((1, 2, 2)),
        nn.ConvTranspose3d(4, 3, 2, 2),
        nn.AvgPool3d(2),
        nn.Softplus(),
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.GroupNorm(2, 8), nn.SiLU())
        self.down = nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(8, 8, 3, 2, 1), nn.LeakyReLU(0.2))
        self.up, self.last = nn.ConvTranspose2d(8, 8, 4, 2, 1), nn.Conv2d(16, 4, 1)

    def forward(self, x: Tensor) -> Tensor:
        skip = self.first(x)
        deep = functional.interpolate(self.up(self.down(skip)), skip.shape[2:], mode="bilinear")
        return self.last(torch.cat([skip, deep], 1)).softmax(1)


class Warper(nn.Module):
    """A spatial transformer."""

    def __init__(self) -> None:
        super().__init__()
        self.locate = classifier(8)

    def forward(self, x: Tensor) -> Tensor:
        transform = self.locate(x)[:, :6].reshape(-1, 2, 3) + torch.eye(2, 3)
        return functional.grid_sample(x, functional.affine_grid(transform, x.shape, False), align_corners=False)


class Detector(nn.Module):
    """Proposes boxes, keeps the best that do not overlap, and pools the features in each."""

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv2d(3, 5, 4, 4)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.head(x)[0].flatten(1).T
        scores, best = cells[:, 4].topk(12)
        corners = cells[best, :2].sigmoid() * 8
        boxes = torch.cat([corners, corners + cells[best, 2:4].exp().clamp(max=2) * 4], 1)
        kept = boxes[ops.nms(boxes, scores, 0.4)]
        return kept, ops.roi_align(x, functional.pad(kept, (1, 0)), 2, sampling_ratio=2, aligned=True)


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.tags = nn.Embedding(16, 8), nn.Linear(16, 5)
        self.lstm = nn.LSTM(8, 8, 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.tags(self.lstm(self.words(x))[0]).log_softmax(-1)


class Listener(nn.Module):
    """A spectrogram, a gated convolution and a GRU."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(16))
        self.mix, self.gru = nn.Sequential(nn.Conv1d(9, 16, 3), nn.GLU(1), nn.Mish()), nn.GRU(8, 6)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        spectrum = torch.stft(x, 16, 8, window=self.window, return_complex=False)
        return self.gru(self.mix(spectrum.square().sum(-1).log1p()).permute(2, 0, 1))


class Translator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.both = nn.Embedding(16, 8), nn.Transformer(8, 2, 1, 1, 16, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        source = self.words(x)
        mask = torch.full((5, 5), -torch.inf).triu(1)
        return self.both(source, source[:, :5].flip(1), tgt_mask=mask, tgt_is_causal=False)


class Experts(nn.Module):
    """Sends each token to the best two of four experts."""

    def __init__(self) -> None:
        super().__init__()
        self.router, self.experts = nn.Linear(8, 4), nn.Parameter(torch.randn(4, 8, 8))

    def forward(self, x: Tensor) -> Tensor:
        logits = self.router(x)
        best, chosen = logits.topk(2)
        gates = torch.zeros_like(logits).scatter(-1, chosen, best.softmax(-1))
        return functional.normalize(torch.einsum("bte,eio,bti->bto", gates, self.experts, x).cumsum(1), dim=-1)


class Messenger(nn.Module):
    """A graph network, whose input lists the sources and then the targets of its edges."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes, self.message = nn.Parameter(torch.randn(16, 6)), nn.Linear(6, 6)

    def forward(self, x: Tensor) -> Tensor:
        sources, targets = x[x[:, 0] != x[:, 1]].unbind(1)
        messages = self.message(self.nodes[sources] - self.nodes[targets]).relu()
        sums = self.nodes.scatter_add(0, targets[:, None].expand(-1, 6), messages)
        return (sums - sums.mean(0)) / sums.std(0)


class Text(nn.Module):
    """A model of transformers, for which the token 0 is padding unless it comes first."""

    def __init__(self, kind: str, **settings: object) -> None:
        super().__init__()
        sizes = {"vocab_size": 16, "hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 32}
        sizes |= {"num_hidden_layers": 1, "num_attention_heads": 4, "initializer_range": 0.2, "use_cache": False}
        self.model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **sizes, **settings))

    def forward(self, x: Tensor) -> Tensor:
        mask = torch.cat([torch.ones_like(x[:, :1]), (x[:, 1:] != 0).long()], 1)
        if self.model.config.model_type == "llama":
            # Its own way of making a causal mask cannot be traced.
            mask = mask[:, None, None].expand(-1, 1, x.shape[1], -1).tril().bool()
        positions = torch.ones_like(x).cumsum(1) - 1
        return self.model(x, attention_mask=mask, position_ids=positions).last_hidden_state


IMAGE = ("batch", 3, "height", "width")
TOKENS = ("batch", "length")

NETWORKS = {
    "resnet": Network(residual, IMAGE, (10, 18)),
    "mobilenet": Network(mobile, IMAGE, (14, 20)),
    "shufflenet_convnext": Network(shuffled, IMAGE, (13, 21)),
    "upscaler": Network(upscaler, IMAGE, (11, 19)),
    "video": Network(video, ("batch", 2, 4, "height", "width"), (12, 18)),
    "unet": Network(UNet, IMAGE, (11, 21)),
    "warper": Network(Warper, ("batch", 3, 12, 16), (20, 20)),
    "detector": Network(Detector, (1, 3, "height", "width"), (16, 18)),
    "swin": Network(
        lambda: SwinTransformer([2, 2], 8, [2], [2], [4, 4], 2, num_classes=5), ("batch", 3, 16, 16), (17, 20)
    ),
    "tagger": Network(Tagger, TOKENS, (9, 18), takes_tokens=True),
    "listener": Network(Listener, ("batch", 96), (17, 18)),
    "translator": Network(Translator, ("batch", 12), (14, 23), takes_tokens=True),
    "experts": Network(Experts, ("batch", "length", 8), (15, 22)),
    "messenger": Network(Messenger, (40, 2), (16, 18), takes_tokens=True),
    "bert": Network(lambda: Text("bert"), TOKENS, (14, 20), takes_tokens=True),
    "llama": Network(lambda: Text("llama", num_key_value_heads=2), TOKENS, (18, 23), takes_tokens=True),
}
