"""Whole networks, for tico to convert."""

from collections.abc import Iterator

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

from converted import Formula, convert
from trial import Trial


def cnn() -> nn.Module:
    stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    block = nn.Sequential(
        nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.InstanceNorm2d(8, affine=True), nn.ReLU6(), nn.Conv2d(8, 8, 1)
    )
    head = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5), nn.Softmax(1))
    return Formula(lambda stem, block, head, x: head(block(y := stem(x)) + y), stem, block, head)


class LlamaBlock(nn.Module):
    """Four heads of queries share two of keys and values."""

    def __init__(self) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.RMSNorm(16, 1e-5) for _ in range(2))
        self.attend, self.merge = nn.Linear(16, 32, bias=False), nn.Linear(16, 16, bias=False)
        self.widen, self.narrow = nn.Linear(16, 48, bias=False), nn.Linear(24, 16, bias=False)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        def turn(heads: Tensor) -> Tensor:
            return heads * cos + torch.cat([-heads[..., 2:], heads[..., :2]], -1) * sin

        q, k, v = self.attend(self.norms[0](x)).unflatten(2, (8, 4)).transpose(1, 2).split([4, 2, 2], 1)
        k, v = (each[:, :, None].expand(-1, -1, 2, -1, -1).flatten(1, 2) for each in (turn(k), v))
        mask = torch.full((x.shape[1], x.shape[1]), -1e9).triu(1)
        x = x + self.merge(((turn(q) @ k.mT / 2 + mask).softmax(-1) @ v).transpose(1, 2).flatten(2))
        gate, up = self.widen(self.norms[1](x)).split([24, 24], -1)
        return x + self.narrow(functional.silu(gate) * up)


def networks() -> Iterator[Trial]:
    yield convert("CNN", cnn(), [torch.randn(2, 3, 17, 20)], committed=True)
    angles = (torch.arange(6)[:, None] * torch.tensor([1, 0.01])).repeat(1, 2)
    yield convert("Llama block", LlamaBlock(), [torch.randn(2, 6, 16), angles.cos(), angles.sin()], committed=True)

    sizes = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 4, "attn_implementation": "eager"}
    ids = torch.randint(50, (1, 7))
    llama = transformers.LlamaForCausalLM(transformers.LlamaConfig(num_key_value_heads=2, use_cache=False, **sizes))
    mask = torch.full((1, 1, 7, 7), -1e9).triu(1)
    yield convert("Hugging Face's Llama", Formula(lambda net, *given: net(*given).logits, llama), [ids, mask])
    bert = transformers.BertModel(transformers.BertConfig(max_position_embeddings=16, **sizes))
    yield convert("Hugging Face's BERT", Formula(lambda net, ids: net(ids).to_tuple(), bert), [ids])

    free = torch.export.Dim("batch")
    layers = nn.Sequential(nn.Linear(6, 8), nn.RMSNorm(8, 1e-5), nn.GELU(), nn.Linear(8, 3))
    yield convert("any batch", layers, *([torch.randn(n, 4, 6)] for n in [2, 1, 5]), dynamic_shapes=[{0: free}])
    layers = nn.Sequential(nn.Conv2d(2, 3, 3), nn.Flatten(), nn.Linear(27, 3))
    yield convert(
        "any batch of images", layers, *([torch.randn(n, 2, 5, 5)] for n in [2, 3]), dynamic_shapes=[{0: free}]
    )
