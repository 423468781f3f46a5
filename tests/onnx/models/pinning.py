"""Cuts a chaotic model where it magnifies small errors, so that each piece can be held to the usual tolerance.

A pinned value becomes an output, and the nodes that read it read an input instead, which is given onnxruntime's value.
"""

from collections.abc import Sequence
from pathlib import Path

import onnx

from answers import Arrays, open_session, run_session

PREFIX = "pinned:"


def values_of(original: Path, names: Sequence[str], runs: Sequence[Arrays]) -> list[Arrays]:
    """Gives the pinned inputs for each run."""
    model = onnx.load(original)
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    session = open_session(model.SerializeToString())
    results = [run_session(session, inputs) for inputs in runs]
    return [{PREFIX + name: outputs[name] for name in names} for outputs in results]


def pin(original: Path, names: Sequence[str], example: Arrays) -> onnx.ModelProto:
    model = onnx.load(original)
    for node in model.graph.node:
        node.input[:] = [PREFIX + name if name in names else name for name in node.input]
    for name, value in values_of(original, names, [example])[0].items():
        kind = onnx.helper.np_dtype_to_tensor_dtype(value.dtype), [None] * value.ndim
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, *kind))
        model.graph.output.append(onnx.helper.make_tensor_value_info(name.removeprefix(PREFIX), *kind))
    return model
