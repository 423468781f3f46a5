"""Writes onnxruntime's answers for a model: `record.py OUTPUT MODEL FEED [PATH...]`, where FEED is in feeds.py."""

import json
import sys
from pathlib import Path

import feeds
import numpy as np

from answers import Arrays, Level, open_session, run_session
from case_file import encode_tensors


def distance(actual: Arrays, expected: Arrays) -> float | None:
    """The largest difference, as a share of its tensor's largest value. It is None if the shapes differ."""
    if any(actual[name].shape != array.shape for name, array in expected.items()):
        return None
    pairs = [(np.float64(actual[name]), np.float64(array)) for name, array in expected.items() if array.any()]
    return max((float(np.abs(found - wanted).max() / np.abs(wanted).max()) for found, wanted in pairs), default=0)


def main(output: str, model: str, feed: str, *paths: str) -> None:
    plain, optimized = (open_session(model, level) for level in (Level.ORT_DISABLE_ALL, Level.ORT_ENABLE_ALL))
    steps = []
    for known in getattr(feeds, feed)(*map(Path, paths)):
        inputs = {port.name: known[port.name] for port in plain.get_inputs()}
        outputs = run_session(plain, inputs)
        if not all(np.isfinite(array).all() for array in outputs.values()):
            sys.exit(f"{model} gives a value that is not finite.")
        drift = distance(run_session(optimized, inputs), outputs)
        steps.append({"inputs": encode_tensors(inputs), "outputs": encode_tensors(outputs), "drift": drift})
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_text(json.dumps(steps))


if __name__ == "__main__":
    main(*sys.argv[1:])
