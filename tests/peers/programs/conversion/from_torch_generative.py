"""Converts a small, seeded, untrained decoder of litert-torch's generative API into ../models, once for each way in
which it writes attention. Needs requirements-torch.txt and tensorflow-cpu, which that API imports."""

from pathlib import Path

import litert_torch
import torch
from litert_torch.generative.layers import kv_cache
from litert_torch.generative.layers import model_config as cfg
from litert_torch.generative.utilities.model_builder import DecoderOnlyModel

MODELS = Path(__file__).parent.parent / "models"
# As in ../converted.py.
VOCABULARY = 10
CAPACITY = 20
# Each has the cache's layout, whether it has odml.* composites, and the tokens in a step.
FORMS = {
    "composites": (kv_cache.KV_LAYOUT_DEFAULT, True, 1),
    "spelled": (kv_cache.KV_LAYOUT_DEFAULT, False, 3),
    "transposed": (kv_cache.KV_LAYOUT_TRANSPOSED, True, 1),
    "transposed_prompt": (kv_cache.KV_LAYOUT_TRANSPOSED, True, 17),
}


def configure(has_composites: bool) -> cfg.ModelConfig:
    norm = cfg.NormalizationConfig(type=cfg.NormalizationType.RMS_NORM, enable_hlfb=has_composites)
    block = cfg.TransformerBlockConfig(
        attn_config=cfg.AttentionConfig(
            num_heads=4, head_dim=4, num_query_groups=2, rotary_base=10000, rotary_percentage=1.0
        ),
        ff_config=cfg.FeedForwardConfig(
            type=cfg.FeedForwardType.GATED,
            activation=cfg.ActivationConfig(cfg.ActivationType.SILU),
            intermediate_size=6,
        ),
        pre_attention_norm_config=norm,
        post_attention_norm_config=norm,
    )
    return cfg.ModelConfig(
        vocab_size=VOCABULARY,
        num_layers=1,
        max_seq_len=CAPACITY,
        embedding_dim=8,
        block_configs=block,
        final_norm_config=norm,
        enable_hlfb=has_composites,
    )


if __name__ == "__main__":
    for name, (layout, has_composites, tokens) in FORMS.items():
        torch.manual_seed(1)
        config = configure(has_composites)
        model = DecoderOnlyModel(config, CAPACITY).eval().requires_grad_(False)
        for each in model.parameters():
            each += torch.rand_like(each) * 0.4 - 0.2
        sample = {
            "tokens": torch.zeros((1, tokens), dtype=torch.int32),
            "input_pos": torch.arange(tokens, dtype=torch.int32),
            "kv_cache": kv_cache.KVCache.from_model_config(CAPACITY, config, kv_layout=layout),
        }
        converted = litert_torch.convert(model, sample_kwargs=sample).model_content()
        (MODELS / f"torch_generative_{name}.float.tflite").write_bytes(converted)
