"""Pictures and speech for the real models to work on."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from answers import Arrays, open_session, run_session

PHOTOGRAPH = Path(__file__).parents[3] / "examples/cutout/astronaut.jpg"
SPEECH_RATE = 16_000

# In the International Phonetic Alphabet: "Hello world." and "The weather is lovely today."
PHONEMES = ["həlˈoʊ wˈɜːld.", "ðə wˈɛðɚɹ ɪz lˈʌvli tədˈeɪ."]  # noqa: RUF001


def channels_first(images: Sequence[Image.Image], mean: object = 0.5, deviation: object = 0.5) -> np.ndarray:
    pixels = (np.stack([np.asarray(image) for image in images]) / 255 - mean) / deviation
    return np.ascontiguousarray(pixels.transpose(0, 3, 1, 2), np.float32)


def photographs(count: int, height: int, width: int) -> np.ndarray:
    """Ever closer views of one photograph, normalized as for ImageNet."""
    whole = Image.open(PHOTOGRAPH).convert("RGB")
    views = [whole.crop((0, 0, whole.width // zoom, whole.height // zoom)) for zoom in range(1, count + 1)]
    mean, deviation = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    return channels_first([view.resize((width, height)) for view in views], mean, deviation)


def printed(text: str, height: int, width: int) -> Image.Image:
    image = Image.new("RGB", (width, height), "ivory")
    ImageDraw.Draw(image).text((6, 4), text, "navy", ImageFont.load_default(32), spacing=16)
    return image


def piper_inputs(voice: Path, phonemes: str) -> Arrays:
    numbers = json.loads(voice.with_suffix(".onnx.json").read_text())["phoneme_id_map"]
    ids = [number for symbol in f"^{'_'.join(['', *phonemes, ''])}$" for number in numbers[symbol]]
    # The first and the last scale are those of its noise.
    return {"input": np.int64([ids]), "input_lengths": np.int64([len(ids)]), "scales": np.float32([0, 1, 0])}


def speech(voice: Path) -> np.ndarray:
    """About three seconds from a piper voice, over a faint hiss."""
    sound = run_session(open_session(str(voice)), piper_inputs(voice, " ".join(PHONEMES)))["output"].ravel()
    rate = json.loads(voice.with_suffix(".onnx.json").read_text())["audio"]["sample_rate"]
    resampled = np.interp(np.arange(0, len(sound), rate / SPEECH_RATE), np.arange(len(sound)), sound)
    return np.float32(resampled + np.random.default_rng(0).normal(0, 1e-3, len(resampled)))


def log_mel(sound: np.ndarray) -> np.ndarray:
    """Whisper's features: 80 bands, for each of the 3,000 frames of half a minute."""
    padded = np.pad(sound, (200, 30 * SPEECH_RATE + 200 - len(sound)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:3000]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1])) ** 2
    # Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    triangles = [edges[band : band + 3] for band in range(80)]
    filters = [np.interp(np.arange(201) * 40, each, [0, 2 / (each[2] - each[0]), 0]) for each in triangles]
    levels = np.log10(np.maximum(filters @ power.T, 1e-10))
    return np.float32((np.maximum(levels, levels.max() - 8) + 4) / 4)
