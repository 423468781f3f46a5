"""What PyTorch makes of each layer, with seeded weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BertConfig, LlamaConfig
from transformers.models.bert.modeling_bert import BertEncoder
from transformers.models.gptj import modeling_gptj as gptj
from transformers.models.llama import modeling_llama as llama

BATCH, TOKENS, FEATURES, HEADS = 3, 7, 16, 4
SEQUENCES = (BATCH, TOKENS, FEATURES)
LENGTHS = torch.tensor([7, 2, 5], dtype=torch.int32)
KEEP = (torch.arange(TOKENS) < LENGTHS[:, None]).to(torch.int32)
FUTURE = torch.ones(TOKENS, TOKENS, dtype=torch.bool).triu(1)


@dataclass
class Case:
    name: str
    layer: str
    module: nn.Module
    shape: tuple[int, ...]
    options: dict = field(default_factory=dict)
    # Each is the name of a mask, and its arguments.
    masks: list[tuple] = field(default_factory=list)
    call: Callable[[nn.Module, Tensor], Tensor] = lambda module, x: module(x)
    stored: torch.dtype = torch.float32


def named(**modules: nn.Module) -> nn.Module:
    return nn.ModuleDict(modules)


def simple_cases() -> Iterator[Case]:
    yield Case("linear", "linear", nn.Linear(FEATURES, 5), SEQUENCES)
    yield Case("linear of a vector, without a bias", "linear", nn.Linear(9, 11, bias=False), (9,))
    for dtype in (torch.float16, torch.bfloat16, torch.float64):
        yield Case(f"linear in {dtype}", "linear", nn.Linear(FEATURES, 9), (2, FEATURES), stored=dtype)
    activations = {
        "relu": nn.ReLU(),
        "gelu": nn.GELU(),
        "geluTanh": nn.GELU("tanh"),
        "silu": nn.SiLU(),
        "sigmoid": nn.Sigmoid(),
        "tanh": nn.Tanh(),
        "none": nn.Identity(),
    }
    for name, activation in activations.items():
        mlp = nn.Sequential(nn.Linear(6, 9), activation, nn.Linear(9, 3))
        yield Case(f"mlp with {name}", "mlp", mlp, (4, 6), {"activation": name})
    deep = nn.Sequential(*[module for _ in range(7) for module in (nn.Linear(4, 4), nn.Tanh())][:-1])
    yield Case("mlp with numbers past 9", "mlp", deep, (2, 4), {"activation": "tanh"})
    for names, options in ((["fc1", "fc2"], {}), (["hidden", "final"], {"names": ["hidden", "final"]})):
        pair = named(**{name: nn.Linear(5, 5) for name in names})
        yield Case(
            f"mlp of {names[0]}", "mlp", pair, (2, 5), options, call=lambda m, x, n=names: m[n[1]](m[n[0]](x).relu())
        )

    block = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
    yield Case("convBlock", "convBlock", block, (2, 3, 9, 8), {"padding": 1, "pool": 2})
    for groups in (2, 4):
        block = named(conv=nn.Conv2d(4, 4, (3, 2), stride=2, groups=groups, bias=False), bn=nn.BatchNorm2d(4, eps=0.1))
        options = {"stride": 2, "activation": "silu", "epsilon": 0.1}
        yield Case(
            f"convBlock of {groups} groups",
            "convBlock",
            block,
            (1, 4, 8, 7),
            options,
            call=lambda m, x: functional.silu(m["bn"](m["conv"](x))),
        )
    yield Case("convBlock without a norm", "convBlock", nn.Sequential(nn.Conv2d(1, 5, 3), nn.ReLU()), (1, 1, 6, 6))

    yield Case("layerNorm", "layerNorm", nn.LayerNorm(FEATURES), SEQUENCES)
    yield Case("layerNorm without a bias", "layerNorm", nn.LayerNorm(37, 0.5, bias=False), (5, 37), {"epsilon": 0.5})
    yield Case("rmsNorm", "rmsNorm", nn.RMSNorm(FEATURES), SEQUENCES)
    yield Case("rmsNorm with an epsilon", "rmsNorm", nn.RMSNorm(3, 0.5), (5, 3), {"epsilon": 0.5})
    plain = named(linear1=nn.Linear(FEATURES, 24), linear2=nn.Linear(24, FEATURES))
    yield Case("feedForward", "feedForward", plain, SEQUENCES, call=lambda m, x: m["linear2"](m["linear1"](x).relu()))
    gated = llama.LlamaMLP(LlamaConfig(hidden_size=FEATURES, intermediate_size=24, num_attention_heads=HEADS))
    yield Case("feedForward with a gate", "feedForward", gated, SEQUENCES, {"activation": "silu"})


def rotary_cases() -> Iterator[Case]:
    def llama_angles(x: Tensor, base: float, offset: int, size: int) -> tuple[Tensor, Tensor]:
        positions = torch.arange(offset, offset + TOKENS)[None]
        return llama.LlamaRotaryEmbedding(LlamaConfig(head_dim=size, rope_theta=base))(x, positions)

    def halves(_: nn.Module, x: Tensor) -> Tensor:
        return llama.apply_rotary_pos_emb(x, x, *llama_angles(x, 500.0, 5, 8))[0]

    def neighbours(_: nn.Module, x: Tensor) -> Tensor:
        sin, cos = gptj.create_sinusoidal_positions(TOKENS, 8)[None].chunk(2, dim=-1)
        return gptj.apply_rotary_pos_emb(x.transpose(1, 2), sin, cos).transpose(1, 2)

    shape = (2, 3, TOKENS, 8)
    yield Case("rotary in halves", "rotary", nn.Identity(), shape, {"base": 500, "offset": 5}, call=halves)
    yield Case("rotary of neighbours", "rotary", nn.Identity(), shape, {"pairing": "interleaved"}, call=neighbours)
    config = LlamaConfig(hidden_size=FEATURES, num_attention_heads=2, attn_implementation="eager")
    yield Case(
        "Llama's attention",
        "selfAttention",
        llama.LlamaAttention(config, 0),
        SEQUENCES,
        {"heads": 2, "rotary": {}},
        [("causal", TOKENS)],
        lambda m, x: m(x, llama_angles(x, 10000.0, 0, 8), torch.where(FUTURE, -torch.inf, 0)[None, None])[0],
    )


def attention_cases() -> Iterator[Case]:
    allowed = (torch.rand(BATCH, TOKENS, TOKENS) < 0.5) | torch.eye(TOKENS, dtype=torch.bool)
    bias = torch.randn(BATCH, HEADS, TOKENS, TOKENS).masked_fill(FUTURE, -torch.inf)
    padding = {"key_padding_mask": KEEP == 0}
    masks = {
        "no mask": ([], {}),
        "a causal mask": ([("causal", TOKENS)], {"attn_mask": FUTURE}),
        "padding": ([("padding", KEEP)], padding),
        "lengths": ([("lengths", LENGTHS, TOKENS)], padding),
        "both": ([("causal", TOKENS), ("padding", KEEP.float())], {"attn_mask": FUTURE, **padding}),
        "one mask for all": ([("allow", allowed[0].to(torch.uint8))], {"attn_mask": ~allowed[0]}),
        "a mask for each item": ([("allow", allowed.int())], {"attn_mask": ~allowed.repeat_interleave(HEADS, 0)}),
        "one bias for all": ([("additive", bias[0, 0])], {"attn_mask": bias[0, 0]}),
        "a bias for each head": ([("additive", bias)], {"attn_mask": bias.flatten(0, 1)}),
    }
    for name, (ours, theirs) in masks.items():
        module = nn.MultiheadAttention(FEATURES, HEADS, batch_first=True)
        yield Case(
            f"attention with {name}",
            "selfAttention",
            module,
            SEQUENCES,
            {"heads": HEADS},
            ours,
            lambda m, x, theirs=theirs: m(x, x, x, **theirs)[0],
        )


def encoder_cases() -> Iterator[Case]:
    def block(activation: str = "relu") -> nn.Module:
        return nn.TransformerEncoderLayer(FEATURES, HEADS, 24, activation=activation, batch_first=True, norm_first=True)

    yield Case("encoderBlock", "encoderBlock", block(), SEQUENCES, {"heads": HEADS})
    rms = block()
    rms.norm1, rms.norm2 = nn.RMSNorm(FEATURES), nn.RMSNorm(FEATURES)
    yield Case("encoderBlock with RMS norms", "encoderBlock", rms, SEQUENCES, {"heads": HEADS, "norm": "rms"})
    yield Case(
        "encoder",
        "encoder",
        nn.TransformerEncoder(block("gelu"), 3, nn.LayerNorm(FEATURES), False),
        SEQUENCES,
        {"heads": HEADS, "activation": "gelu"},
        [("causal", TOKENS), ("padding", KEEP)],
        lambda m, x: m(x, mask=FUTURE, src_key_padding_mask=KEEP == 0),
    )
    config = BertConfig(
        hidden_size=FEATURES,
        num_attention_heads=HEADS,
        intermediate_size=24,
        num_hidden_layers=2,
        attn_implementation="eager",
    )
    yield Case(
        "bertEncoder",
        "bertEncoder",
        BertEncoder(config),
        SEQUENCES,
        {"heads": HEADS},
        [("padding", KEEP)],
        lambda m, x: m(x, torch.where(KEEP == 0, -torch.inf, 0)[:, None, None]).last_hidden_state,
    )


def scramble(module: nn.Module, stored: torch.dtype = torch.float32) -> None:
    """A fresh module's biases are 0 and its norms are 1, which would hide a weight that is misplaced."""
    for name, tensor in module.state_dict().items():
        if tensor.is_floating_point():
            values = torch.randn_like(tensor) * (0.25 if tensor.dim() > 1 else 0.5)
            # Few distinct values keep the file small.
            values = (values * 32).round() / 32 + ("norm" in name.lower() and name.endswith("weight"))
            tensor.copy_((values.abs() + 0.5 if name.endswith("running_var") else values).to(stored))
    module.eval()


def layer_cases() -> Iterator[tuple[dict, dict[str, Tensor]]]:
    """Gives each case's description, and its tensors: the weights under "module", its inputs, and "expected"."""
    torch.backends.mha.set_fastpath_enabled(False)
    for case in (*simple_cases(), *rotary_cases(), *attention_cases(), *encoder_cases()):
        scramble(case.module, case.stored)
        x = (torch.randn(case.shape) * 16).round() / 16
        tensors = {"x": x, "expected": case.call(case.module, x)}
        for name, weight in case.module.state_dict().items():
            tensors[f"module.{name}"] = weight.to(case.stored) if weight.is_floating_point() else weight
        masks = []
        for kind, *arguments in case.masks:
            if isinstance(arguments[0], Tensor):
                tensors[kind], arguments[0] = arguments[0], kind
            masks.append([kind, *arguments])
        yield {"name": case.name, "layer": case.layer, "options": case.options, "masks": masks}, tensors
