"""Writes onnxruntime's answers for a model, and how far they move when nothing that matters is changed."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import onnx

import feeds
from answers import Arrays, Level, open_session, run_session
from case_file import encode_tensors
from pinning import PREFIX, values_of

# Shorter tensors may be settings, such as a resize's scales.
LEAST_NUDGED = 32


def distance(actual: Arrays, expected: Arrays) -> float | None:
    """The largest difference, as a share of its tensor's largest value. It is None if the shapes differ."""
    if any(actual[name].shape != array.shape for name, array in expected.items()):
        return None
    pairs = [(np.float64(actual[name]), np.float64(array)) for name, array in expected.items() if array.any()]
    return max((float(np.abs(found - wanted).max() / np.abs(wanted).max()) for found, wanted in pairs), default=0)


def nudged(path: Path) -> bytes:
    """The model with each float32 weight moved by one unit in the last place."""
    model, random = onnx.load(path), np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) >= LEAST_NUDGED:
            weights = onnx.numpy_helper.to_array(tensor)
            moved = np.nextafter(weights, random.choice(np.float32([-np.inf, np.inf]), weights.shape))
            tensor.CopyFrom(onnx.numpy_helper.from_array(moved, tensor.name))
    return model.SerializeToString()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("feed", help="a function of feeds.py")
    parser.add_argument("paths", type=Path, nargs="+", help="its arguments, of which the first is the original model")
    parser.add_argument("--chaotic", action="store_true", help="also measure the model optimized, and nudged")
    parser.add_argument("--unrounded", help="the float32 model that this one stands for")
    arguments = parser.parse_args()
    model, original = arguments.model, arguments.paths[0]

    session = open_session(str(model))
    runs = feeds.runs_of(arguments.feed, arguments.paths)
    pins = [port.name.removeprefix(PREFIX) for port in session.get_inputs() if port.name.startswith(PREFIX)]
    if pins:
        runs = [inputs | more for inputs, more in zip(runs, values_of(original, pins, runs), strict=True)]

    others = {}
    if arguments.chaotic:
        others["optimized"] = open_session(str(model), Level.ORT_ENABLE_ALL)
        others["nudged"] = open_session(nudged(model))
    if arguments.unrounded:
        others["unrounded"] = open_session(arguments.unrounded)

    steps = []
    for inputs in runs:
        outputs = run_session(session, inputs)
        if not all(np.isfinite(array).all() for array in outputs.values()):
            sys.exit(f"{model} gives a value that is not finite.")
        drifts = {name: distance(run_session(other, inputs), outputs) for name, other in others.items()}
        steps.append({"inputs": encode_tensors(inputs), "outputs": encode_tensors(outputs), "drifts": drifts})
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    arguments.output.write_text(json.dumps(steps))


if __name__ == "__main__":
    main()
