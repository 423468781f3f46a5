"""Writes a network as a TFLite file, with LiteRT's answers in an entry of the corpus's form."""

import json
from pathlib import Path

import numpy as np
import tensorflow as tf

from network import Network, samples

OpResolverType = tf.lite.experimental.OpResolverType


def convert(network: Network, form: str, batch: int) -> bytes:
    function = network.trace(batch).get_concrete_function()
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], network.state)
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "mixed":
        # The network marks its own int8 layers. Without this, its float32 transposed convolutions get int8 weights.
        converter._experimental_qdq_conversion_mode = "STATIC"
    if form == "int8":
        # Its input and output stay float32, since LiteRT.js takes no int8.
        converter.representative_dataset = lambda: ([x] for x in samples((batch, *network.shape)))
    return converter.convert()


def answer(model: bytes, inputs: list[np.ndarray], kernels: OpResolverType) -> tuple[str, str, list[np.ndarray]]:
    """Gives the names of the input and the output, and the output of each step."""
    interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    [source], [result] = interpreter.get_input_details(), interpreter.get_output_details()
    outputs = []
    for x in inputs:
        interpreter.set_tensor(source["index"], x)
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(result["index"]))
    if interpreter.get_signature_list():
        [ports] = interpreter.get_signature_list().values()
        return ports["inputs"][0], ports["outputs"][0], outputs
    return source["name"], result["name"], outputs


def write(folder: Path, network: Network, form: str, batch: int) -> None:
    model = convert(network, form, batch)
    (folder / "model.tflite").write_bytes(model)
    inputs = list(samples((batch, *network.shape)))[: None if network.state else 1]
    source, result, outputs = answer(model, inputs, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    delegated = answer(model, inputs, OpResolverType.AUTO)[2]
    steps = []
    for index, (x, y, other) in enumerate(zip(inputs, outputs, delegated, strict=True)):
        np.save(folder / f"x{index}.npy", x)
        np.save(folder / f"y{index}.npy", y)
        expected = {"file": f"y{index}.npy", "spread": float(np.abs(other - y).max())}
        steps.append({"inputs": {source: f"x{index}.npy"}, "outputs": {result: expected}})
    entry = {
        "file": "model.tflite",
        "kinds": ["int8" if form == "mixed" else form],
        "expected": "builtin",
        "cases": [{"signature": "serving_default" if network.state else None, "steps": steps}],
    }
    (folder / "entry.json").write_text(json.dumps(entry))
