"""Writes small encoders of each family with seeded weights, as Hugging Face's libraries save them."""

from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer

from layer_cases import scramble
from tiny_tokenizers import save_byte_pairs, save_mpnet_pieces, save_pieces, save_unigrams

SIZES = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24, "num_hidden_layers": 2}
POSITIONS = 48


def save_model(folder: Path, kind: str, stored: torch.dtype, shard: str = "1GB", **settings: object) -> None:
    architecture = getattr(transformers, kind)
    model = architecture(architecture.config_class(**{"max_position_embeddings": POSITIONS} | settings))
    scramble(model)
    model.to(stored).save_pretrained(folder, max_shard_size=shard)


def save_embedder(folder: Path, pooling: list[str], after: list[torch.nn.Module], **settings: object) -> None:
    save_model(folder, "BertModel", torch.float32, vocab_size=save_pieces(folder, True), **SIZES)
    encoder = Transformer(str(folder), max_seq_length=20)
    modules = [encoder, Pooling(SIZES["hidden_size"], pooling), *after]
    SentenceTransformer(modules=modules, **settings).save(str(folder), create_model_card=False)


def tiny_encoders(root: Path) -> Iterator[Path]:
    save_embedder(root / "embedder", ["mean"], [Normalize()])
    yield root / "embedder"

    modes = ["lasttoken", "cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean"]
    dense = [Dense(16 * len(modes), 10), Dense(10, 6, False, torch.nn.Identity())]
    save_embedder(root / "all-poolings", modes, dense, prompts={"query": "q: "}, default_prompt_name="query")
    yield root / "all-poolings"

    folder = root / "tagger"
    labels = dict(enumerate(["O", "B-LOC", "I-LOC"]))
    settings = {"vocab_size": save_pieces(folder, False), "id2label": labels, "hidden_act": "gelu_new"}
    save_model(folder, "BertForTokenClassification", torch.float16, "8KB", **SIZES, **settings)
    yield folder

    folder = root / "reranker"
    save_model(
        folder,
        "BertForSequenceClassification",
        torch.float32,
        vocab_size=save_pieces(folder, True),
        num_labels=1,
        **SIZES,
    )
    yield folder

    prompts = {"prompts": {"query": "q: "}, "default_prompt_name": "query"}
    reranker = CrossEncoder(str(folder), activation_fn=torch.nn.Identity(), max_length=30, **prompts)
    reranker.save(str(root / "cross-encoder"), create_model_card=False)
    yield root / "cross-encoder"

    folder = root / "distilled"
    settings = {"dim": 16, "n_heads": 4, "hidden_dim": 24, "n_layers": 2, "num_labels": 3}
    settings["vocab_size"] = save_pieces(folder, True, transformers.DistilBertTokenizer)
    save_model(folder, "DistilBertForSequenceClassification", torch.bfloat16, **settings)
    yield folder

    folder = root / "roberta"
    settings = {"vocab_size": save_byte_pairs(folder), "type_vocab_size": 1, "layer_norm_eps": 1e-2}
    save_model(folder, "RobertaForSequenceClassification", torch.float32, **SIZES, **settings)
    yield folder

    folder = root / "unigram"
    settings = {"vocab_size": save_unigrams(folder), "num_labels": 2}
    save_model(folder, "XLMRobertaForTokenClassification", torch.float32, **SIZES, **settings)
    yield folder

    # Its positions reach past the greatest distance that has a bucket of its own.
    folder = root / "mpnet"
    settings = {"vocab_size": save_mpnet_pieces(folder), "max_position_embeddings": 150}
    save_model(folder, "MPNetForSequenceClassification", torch.float32, **SIZES, **settings)
    yield folder
