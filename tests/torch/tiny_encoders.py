"""Writes small encoders of each family with seeded weights, as Hugging Face's libraries save them."""

import json
import string
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from sentence_transformers import SentenceTransformer, models
from tokenizers import pre_tokenizers

from layer_cases import scramble

SIZES = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24, "num_hidden_layers": 2}
POSITIONS = 48


def save_pieces(folder: Path, lowers_case: bool, tokenizer: type = transformers.BertTokenizerFast) -> int:
    characters = string.ascii_letters + string.digits + "éàôοδυσςεßΟΔ"
    words = ["the", "cat", "chat", "etait", "était", "Berlin", "##ing", "##at", "北", "京", "𠮷", "😍", "constructor"]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,!?'[]", *characters, *words]
    vocabulary += [f"##{character}" for character in characters]
    folder.mkdir()
    (folder / "vocab.txt").write_text("".join(f"{token}\n" for token in vocabulary))
    tokenizer(folder / "vocab.txt", do_lower_case=lowers_case).save_pretrained(folder)
    return len(vocabulary)


def save_byte_pairs(folder: Path) -> int:
    merges = ["Ġ t", "h e", "Ġt he", "a t", "c at", "Ġ cat", "i n", "Ġ in", "Ġ Ġ", "Ã ©", "Ġ Â", "Ġ ï"]
    vocabulary = ["<s>", "<pad>", "</s>", "<unk>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    vocabulary += [*(merge.replace(" ", "") for merge in merges), "<mask>"]
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(vocabulary)}))
    (folder / "merges.txt").write_text("#version: 0.2\n" + "".join(f"{merge}\n" for merge in merges))
    tokenizer = transformers.RobertaTokenizerFast(folder / "vocab.json", folder / "merges.txt", model_max_length=41)
    tokenizer.save_pretrained(folder)
    return len(vocabulary)


def save_model(folder: Path, kind: str, stored: torch.dtype, shard: str = "1GB", **settings: object) -> None:
    architecture = getattr(transformers, kind)
    model = architecture(architecture.config_class(max_position_embeddings=POSITIONS, **settings))
    scramble(model)
    model.to(stored).save_pretrained(folder, max_shard_size=shard)


def save_embedder(folder: Path, pooling: dict, after: list[torch.nn.Module], **settings: object) -> None:
    save_model(folder, "BertModel", torch.float32, vocab_size=save_pieces(folder, True), **SIZES)
    encoder = models.Transformer(str(folder), max_seq_length=20)
    modules = [encoder, models.Pooling(SIZES["hidden_size"], **pooling), *after]
    SentenceTransformer(modules=modules, **settings).save(str(folder), create_model_card=False)


def tiny_encoders(root: Path) -> Iterator[Path]:
    save_embedder(root / "embedder", {}, [models.Normalize()])
    yield root / "embedder"

    modes = ["cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken"]
    dense = [models.Dense(16 * len(modes), 10), models.Dense(10, 6, False, torch.nn.Identity())]
    pooling = {f"pooling_mode_{mode}": True for mode in modes}
    save_embedder(root / "all-poolings", pooling, dense, prompts={"query": "q: "}, default_prompt_name="query")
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

    folder = root / "distilled"
    settings = {"dim": 16, "n_heads": 4, "hidden_dim": 24, "n_layers": 2, "num_labels": 3}
    settings["vocab_size"] = save_pieces(folder, True, transformers.DistilBertTokenizerFast)
    save_model(folder, "DistilBertForSequenceClassification", torch.bfloat16, **settings)
    yield folder

    folder = root / "roberta"
    settings = {"vocab_size": save_byte_pairs(folder), "type_vocab_size": 1, "layer_norm_eps": 1e-2}
    save_model(folder, "RobertaForSequenceClassification", torch.float32, **SIZES, **settings)
    yield folder
