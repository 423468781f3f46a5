"""Each function gives the inputs of several runs, at different shapes, for the model at a path.

`voice` is the path of a piper model, which supplies speech.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from tokenizers import Tokenizer

from answers import Arrays, open_session, run_session
from media import PHONEMES, SPEECH_RATE, channels_first, log_mel, photographs, piper_inputs, printed, speech

Runs = Iterator[Arrays]

SENTENCE = "The weather is lovely today."
PASSAGE = (
    "A small cat sat by the warm window and watched the rain fall on our quiet street all day, while the baker "
    "across the road sold his last three loaves, counted the coins twice and went home early to mend a bicycle."
)


def tokenize(model: Path, texts: Sequence[str]) -> Arrays:
    tokenizer = Tokenizer.from_file(str(model.parents[1] / "tokenizer.json"))
    tokenizer.enable_padding()
    encodings = tokenizer.encode_batch(texts)
    ids, mask = np.int64([each.ids for each in encodings]), np.int64([each.attention_mask for each in encodings])
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def texts(model: Path) -> Runs:
    yield tokenize(model, [SENTENCE])
    yield tokenize(model, [PASSAGE, "Nobody liked the film.", SENTENCE])


def unpadded_texts(model: Path) -> Runs:
    """For a quantized model. A little rounding changes the outputs at padded positions by their whole size."""
    yield tokenize(model, [SENTENCE])
    yield tokenize(model, [f"{PASSAGE} {ending}" for ending in ("It was late.", "He was tired.")])


def voice_activity(model: Path, voice: Path) -> Runs:
    """Each second run goes on from the state of the first. Only the general model takes 8 kHz too."""
    sound, session = speech(voice), open_session(str(model))
    for batch, stride in [(1, 1), (3, 1), *([] if "16k" in model.name else [(2, 2)])]:
        state = np.zeros((2, batch, 128), np.float32)
        for start in (2048, 2560):
            chunks = [sound[start + 8000 * row :][:576:stride] for row in range(batch)]
            inputs = {"input": np.stack(chunks), "state": state, "sr": np.array(SPEECH_RATE // stride, np.int64)}
            yield inputs
            state = run_session(session, inputs)["stateN"]


def voice_activity_sequence(_model: Path, voice: Path) -> Runs:
    chunks = np.lib.stride_tricks.sliding_window_view(speech(voice), 576)[::512]
    state = np.zeros((1, 1, 128), np.float32)
    for count in (32, 5):
        yield {"input": np.array(chunks[:count]), "h": state, "c": state}


def pages(_model: Path) -> Runs:
    text = "Invoice 2041\nThree loaves of bread\nPaid in full, with thanks"
    yield {"x": channels_first([printed(text, 320, 480)])}
    yield {"x": channels_first([printed(text, 160, 224), printed("No entry", 160, 224)])}


def lines(_model: Path) -> Runs:
    yield {"x": channels_first([printed("Three loaves of bread", 48, 320)])}
    # The last is blank, so that the classifier of directions is unsure of it.
    batch = [printed("Invoice 2041", 48, 192), printed("No entry", 48, 192).rotate(180), printed("", 48, 192)]
    yield {"x": channels_first(batch)}


def images(_model: Path) -> Runs:
    for count in (1, 2):
        yield {"pixel_values": photographs(count, 224, 224)}


def scenes(_model: Path) -> Runs:
    for height, width in [(320, 320), (200, 270)]:
        yield {"pixel_values": photographs(1, height, width), "pixel_mask": np.ones((1, 64, 64), np.int64)}


def waveforms(_model: Path, voice: Path) -> Runs:
    sound = speech(voice)
    sound = (sound - sound.mean()) / sound.std()
    yield {"input_values": sound[None, :SPEECH_RATE]}
    yield {"input_values": sound[:24_000].reshape(2, -1)}


def spectrograms(_model: Path, voice: Path) -> Runs:
    sound = speech(voice)
    yield {"input_features": log_mel(sound)[None]}
    yield {"input_features": np.stack([log_mel(sound[:SPEECH_RATE]), log_mel(sound[SPEECH_RATE:])])}


def piper(model: Path) -> Runs:
    for phonemes in PHONEMES:
        yield piper_inputs(model, phonemes)


def kokoro(model: Path) -> Runs:
    """The hub's voices cannot be had everywhere, so the style is drawn, about as large as theirs are."""
    numbers = json.loads((model.parents[1] / "tokenizer.json").read_text())["model"]["vocab"]
    style = np.float32(np.random.default_rng(0).normal(0, 0.15, (1, 256)))
    for phonemes in PHONEMES:
        ids = np.int64([[numbers[symbol] for symbol in f"${phonemes}$"]])
        yield {"input_ids": ids, "style": style, "speed": np.float32([1])}


def decoding(model: Path, prompt: np.ndarray, context: Arrays) -> Runs:
    """The prompt with empty caches, and then two of the likeliest tokens, one at a time."""
    session = open_session(str(model))
    ports = {port.name: port.shape for port in session.get_inputs()}
    past = {
        name: np.zeros((len(prompt), shape[1], 0, shape[3]), np.float32)
        for name, shape in ports.items()
        if name.startswith("past_key_values")
    }
    ids, length = prompt, prompt.shape[1]
    for step in range(3):
        known = {
            "input_ids": ids,
            "attention_mask": np.ones((len(ids), length), np.int64),
            "position_ids": np.tile(np.arange(length - ids.shape[1], length), (len(ids), 1)),
            "use_cache_branch": np.array([step > 0]),
        }
        inputs = {name: value for name, value in {**known, **context, **past}.items() if name in ports}
        yield inputs
        outputs = run_session(session, inputs)
        # Only the first step gives the encoder's keys and values.
        for name in [name for name in past if step == 0 or ".encoder." not in name]:
            past[name] = outputs[name.replace("past_key_values", "present")]
        ids, length = outputs["logits"][:, -1:].argmax(-1), length + 1


def encode(decoder: Path, inputs: Arrays) -> np.ndarray:
    return run_session(open_session(str(decoder.with_name("encoder_model.onnx"))), inputs)["last_hidden_state"]


def completion(model: Path) -> Runs:
    return decoding(model, tokenize(model, [SENTENCE])["input_ids"], {})


def translation(model: Path) -> Runs:
    inputs = tokenize(model, [f"translate English to German: {text}" for text in (SENTENCE, "Thank you.")])
    del inputs["token_type_ids"]
    context = {"encoder_hidden_states": encode(model, inputs), "encoder_attention_mask": inputs["attention_mask"]}
    return decoding(model, np.zeros((2, 1), np.int64), context)


def transcription(model: Path, voice: Path) -> Runs:
    # The tokens that start a transcript in English without timestamps.
    prompt = np.int64([[50258, 50259, 50359, 50363]])
    return decoding(model, prompt, {"encoder_hidden_states": encode(model, next(spectrograms(model, voice)))})


def drawn(model: Path) -> Runs:
    """Random values for a small export, whose integers are indices below 16. Free axes of one name have one size."""
    graph, random = onnx.load(model, load_external_data=False).graph, np.random.default_rng(0)
    for batch, size in [(1, 16), (3, 24)]:
        inputs = {}
        for port in graph.input:
            tensor = port.type.tensor_type
            shape = [dim.dim_value or (size if axis else batch) for axis, dim in enumerate(tensor.shape.dim)]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            values = random.integers(0, 16, shape) if dtype.kind == "i" else random.normal(0, 1, shape)
            inputs[port.name] = values.astype(dtype)
        yield inputs


def runs_of(feed: str, paths: Sequence[Path]) -> list[Arrays]:
    """Calls one of the functions above, and drops the inputs that the model does not have."""
    names = {port.name for port in onnx.load(paths[0], load_external_data=False).graph.input}
    return [{name: run[name] for name in run if name in names} for run in globals()[feed](*paths)]
