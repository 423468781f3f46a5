"""Writes sentences, evenly spaced over 30 seconds, as float32 at 16 kHz: `read_aloud.py OUTPUT VOICE PHONEMES...`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from answers import open_session, run_session
from media import SPEECH_RATE, piper_inputs

SECONDS = 30


def main(output: Path, voice: Path, sentences: Sequence[str]) -> None:
    session = open_session(str(voice))
    rate = json.loads(voice.with_suffix(".onnx.json").read_text())["audio"]["sample_rate"]
    sounds = [run_session(session, piper_inputs(voice, each))["output"].ravel() for each in sentences]
    pause = (SECONDS * rate - sum(map(len, sounds))) // len(sounds)
    sound = np.concatenate([np.pad(each, (0, pause)) for each in sounds])
    resampled = np.interp(np.arange(SECONDS * SPEECH_RATE) * rate / SPEECH_RATE, np.arange(len(sound)), sound)
    output.parent.mkdir(parents=True, exist_ok=True)
    np.float32(resampled + np.random.default_rng(0).normal(0, 1e-3, len(resampled))).tofile(output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
