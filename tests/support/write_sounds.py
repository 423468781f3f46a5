"""Writes sounds.json.gz: small sound files, the samples that libsndfile reads from them, and what soxr resamples.

pip install numpy==2.4.6 soundfile==0.14.0 soxr==1.2.0 && python tests/support/write_sounds.py
"""

import base64
import gzip
import io
import json
from pathlib import Path

import numpy as np
import soundfile
import soxr

ENCODINGS = ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAW", "ULAW"]
COMPRESSED = [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS"), ("OGG", "OPUS"), ("FLAC", "PCM_16")]
UNREAD = [("AIFF", "PCM_16"), ("RF64", "PCM_16"), ("WAV", "IMA_ADPCM")]
RATES = [(44100, 16000), (48000, 16000), (22050, 16000), (8000, 16000), (16000, 44100), (44101, 16000), (96000, 8000)]

random = np.random.default_rng(1)


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def floats(samples: np.ndarray) -> str:
    return text(samples.astype("<f4").tobytes())


def written(samples: np.ndarray, rate: int, container: str, encoding: str) -> dict[str, object]:
    file = io.BytesIO()
    soundfile.write(file, samples, rate, encoding, format=container)
    read, _ = soundfile.read(io.BytesIO(file.getvalue()), always_2d=True)
    name = f"{container} {encoding} x{read.shape[1]}"
    return {"name": name, "rate": rate, "file": text(file.getvalue()), "samples": floats(read.mean(axis=1))}


def tones(rate: int, seconds: float, highest: float) -> np.ndarray:
    """Forty tones below `highest`, which fade in and out."""
    times = np.arange(round(rate * seconds)) / rate
    angles = 2 * np.pi * (np.outer(times, random.uniform(50, highest, 40)) + random.random(40))
    return np.sin(angles).sum(axis=1) / 20 * np.hanning(len(times))


def resampling(rate: int, wanted: int) -> dict[str, object]:
    """Resamplers differ by design just below the Nyquist frequency, so the sound has nothing there."""
    samples = tones(rate, 0.03, 0.41 * min(rate, wanted))
    if rate > wanted:
        samples += 0.3 * np.sin(2 * np.pi * 0.52 * wanted / rate * np.arange(len(samples))) * np.hanning(len(samples))
    expected = soxr.resample(samples, rate, wanted, "VHQ")
    return {"rate": rate, "wanted": wanted, "samples": floats(samples), "expected": floats(expected)}


def main() -> None:
    # Cubes reach every exponent of the companded encodings.
    ramp = np.linspace(-0.999, 0.999, 300) ** 3
    wavs = [written(ramp, 8000, "WAV", encoding) for encoding in ENCODINGS]
    wavs += [written(random.uniform(-1, 1, (40, 2)), 44100, "WAV", "PCM_16")]
    wavs += [written(random.uniform(-1, 1, (40, 6)), 48000, "WAVEX", encoding) for encoding in ["PCM_24", "FLOAT"]]
    stereo = np.stack([tones(16000, 0.2, 3000), tones(16000, 0.2, 3000)], axis=1)
    sounds = {
        "wavs": wavs,
        "compressed": [written(stereo, 16000, *kind) for kind in COMPRESSED],
        "unread": [written(ramp[::30], 8000, *kind) for kind in UNREAD],
        "resamplings": [resampling(*rates) for rates in RATES],
    }
    Path(__file__).with_name("sounds.json.gz").write_bytes(gzip.compress(json.dumps(sounds).encode(), mtime=0))


if __name__ == "__main__":
    main()
