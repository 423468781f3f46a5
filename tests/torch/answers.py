"""What Hugging Face's libraries make of some texts with the encoder in a folder."""

import base64
import json
import random
from pathlib import Path

import torch
import transformers
from sentence_transformers import CrossEncoder, SentenceTransformer

from entities import entities
from offsets import LONG, hard_texts, locate
from runs import runs, whole_runs
from windows import long_inputs, tag

SENTENCE = "The quick brown fox jumps over the lazy dog, and then it sleeps in the sun. "
TEXTS = [
    "A cat sat.",
    "Le chat était assis près de l'hôtel, à São Paulo.",
    "我爱北京天安门。東京に行きます。한국어 𠮷野家",
    "I love it 😍👍🏽 👨‍👩‍👧 so much!",
    "",
    "  \t spaces,\r\nand lines \u00a0\u0085 ",
    "My name is Wolfgang and I live in Berlin, working for Siemens.",
    "ΟΔΥΣΣΕΥΣ İstanbul ǅ ß ﬁne \uff21\uff11 e\u0301 \ufeff\u200b\x00",
    "marks [SEP] [MASK] <mask> </s> <pad> in a text, constructor __proto__ [NEW] Berlin",
    "x" * 150,
    " " * 251 + "e\u0301\uff76\uff9e😍" * 3,
    SENTENCE * 150,
]
PROMPT = "Represent the cat: "
PAIRS = [
    ["How many people live in Berlin?", "Berlin has about 3.5 million inhabitants."],
    ["How many people live in Berlin?", "Le chat était assis."],
    ["", ""],
    ["What sleeps?", SENTENCE * 150],
]

# Ranges that Unicode has left alone for years, so that no tokenizer's own version of it matters.
SCRIPTS = [
    *[(0x20, 0x7E)] * 6,
    (0x00, 0x20), (0x7F, 0x17F), (0x300, 0x34E), (0x391, 0x3A1), (0x3A3, 0x3C9), (0x410, 0x44F), (0x5D0, 0x5EA),
    (0x621, 0x652), (0x905, 0x94D), (0xE01, 0xE3A), (0x2000, 0x205F), (0x2150, 0x2183), (0x3000, 0x3094),
    (0x4E00, 0x4FFF), (0xAC00, 0xACFF), (0xFB00, 0xFB06), (0xFF01, 0xFF9F), (0x1F600, 0x1F64F), (0x20000, 0x200FF),
]  # fmt: skip


def random_texts(count: int) -> list[str]:
    draw = random.Random(1)

    def word() -> str:
        first, last = draw.choice(SCRIPTS)
        return "".join(chr(draw.randint(first, last)) for _ in range(draw.randint(1, 3))) + draw.choice(["", " "])

    return ["".join(word() for _ in range(draw.randint(1, 5))) for _ in range(count)]


def floats(tensor: torch.Tensor) -> str:
    return base64.b64encode(tensor.float().numpy().tobytes()).decode()


def is_reranker(folder: Path) -> bool:
    general = folder / "config_sentence_transformers.json"
    return general.exists() and json.loads(general.read_text()).get("model_type") == "CrossEncoder"


def was_cut(model: CrossEncoder | SentenceTransformer, text: str | list[str]) -> bool:
    prompt = model.prompts.get(model.default_prompt_name)
    whole = model.preprocess([text], prompt=prompt, processing_kwargs={"text": {"truncation": False}})
    return whole["input_ids"].shape[1] > model.max_seq_length


def answers(folder: Path, scraps: int, with_runs: bool) -> dict:
    """Of hidden states, it keeps those of the first two tokens and of the last."""
    config = transformers.AutoConfig.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = getattr(transformers, config.architectures[0]).from_pretrained(folder, dtype=torch.float32)
    positions = config.max_position_embeddings - (
        2 if "roberta" in config.model_type or config.model_type == "mpnet" else 0
    )
    limit = min(tokenizer.model_max_length, positions)
    head = next((kind for kind in ["Sequence", "Token"] if f"For{kind}Classification" in config.architectures[0]), None)
    as_floats = {"model_kwargs": {"dtype": torch.float32}}
    embedder = SentenceTransformer(str(folder), **as_floats)
    reranks = is_reranker(folder) or config.num_labels == 1
    reranker = CrossEncoder(str(folder), **as_floats) if reranks else None

    def read(text: str | list[str]) -> dict:
        inputs = tokenizer([text], truncation=True, max_length=limit, return_tensors="pt")
        outputs = model(**inputs, output_hidden_states=True)
        truncated = len(tokenizer([text]).input_ids[0]) > limit
        answer = {
            "input": text,
            "ids": inputs.input_ids[0].tolist(),
            "hidden": floats(outputs.hidden_states[-1][0, [0, 1, -1]]),
            "truncated": truncated,
        }
        if reranks and not isinstance(text, str):
            logits = reranker.predict([text], activation_fn=torch.nn.Identity(), convert_to_tensor=True)
            scores = reranker.predict([text], convert_to_tensor=True)
            return answer | {
                "head": {"logits": floats(logits), "scores": floats(scores), "cut": was_cut(reranker, text)}
            }
        if head == "Sequence" and not is_reranker(folder):
            return answer | {"head": {"logits": floats(outputs.logits[0]), "cut": truncated}}
        return answer

    # Python makes every pair of the parts that overflow, so these two are only a few times too long.
    long_pair = [SENTENCE * (limit // 8 + 1), SENTENCE * (limit // 8)]
    found = {
        "labels": list(config.id2label.values()) if head else [],
        "maxTokens": (reranker or embedder).max_seq_length,
        "inputs": [read(text) for text in [*TEXTS, *PAIRS, long_pair]],
        "embeddings": [
            [text, floats(embedder.encode(text, convert_to_tensor=True)), was_cut(embedder, text)] for text in TEXTS
        ],
        "scraps": [
            [text, tokenizer(text, truncation=True, max_length=limit).input_ids] for text in random_texts(scraps)
        ],
        "located": locate(tokenizer, [*TEXTS[:-1], *random_texts(scraps), *hard_texts(10 + scraps)]),
        "prompted": [TEXTS[0], PROMPT, floats(embedder.encode(TEXTS[0], prompt=PROMPT, convert_to_tensor=True))],
    }
    if head == "Token":
        inputs = [*TEXTS[:5], ["", ""], *(long_inputs(tokenizer, limit) if with_runs else [])]
        tagged = [tag(model, tokenizer, limit, text) for text in inputs]
        found["tagged"] = [each | {"logits": floats(each["logits"])} for each in tagged]
        if with_runs:
            found["entities"] = entities(model, tokenizer, limit)
    if with_runs:
        found["located"] += locate(tokenizer, [LONG])
        found["runs"] = runs(tokenizer, limit)
        found["wholeRuns"] = whole_runs(tokenizer) if head == "Token" else []
    return found
