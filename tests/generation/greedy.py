"""Writes the tokens that PyTorch chooses greedily: `greedy.py OUTPUT REPOSITORY COUNT BATCHES [SPEECH]`.

BATCHES is JSON: lists of prompts, or with SPEECH, lists of the seconds of it to hear.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers

RATE = 16_000

Generate = Callable[[list, int], list[list[int]]]


def writer(repository: str) -> Generate:
    has_encoder = transformers.AutoConfig.from_pretrained(repository).is_encoder_decoder
    kind = transformers.AutoModelForSeq2SeqLM if has_encoder else transformers.AutoModelForCausalLM
    model = kind.from_pretrained(repository, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository, padding_side="right" if has_encoder else "left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token

    def generate(prompts: list[str], count: int) -> list[list[int]]:
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        rows = model.generate(**inputs, do_sample=False, max_new_tokens=count)
        rows = rows[:, 1 if has_encoder else inputs["input_ids"].shape[1] :].tolist()
        end = tokenizer.eos_token_id
        return [row[: row.index(end) + 1] if end in row else row for row in rows]

    return generate


def listener(repository: str, speech: str) -> Generate:
    model = transformers.WhisperForConditionalGeneration.from_pretrained(repository, dtype=torch.float32)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(repository)
    sound = np.fromfile(speech, np.float32)

    def generate(durations: list[int], count: int) -> list[list[int]]:
        inputs = extractor([sound[: seconds * RATE] for seconds in durations], sampling_rate=RATE, return_tensors="pt")
        rows = model.generate(**inputs, language="en", task="transcribe", do_sample=False, max_new_tokens=count)
        return [[token for token in row if token < model.config.eos_token_id] for row in rows.tolist()]

    return generate


if __name__ == "__main__":
    output, repository, count, batches, *speech = sys.argv[1:]
    generate = listener(repository, *speech) if speech else writer(repository)
    Path(output).write_text(json.dumps([generate(batch, int(count)) for batch in json.loads(batches)]))
