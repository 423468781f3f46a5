"""Converts a seeded, untrained ResNet-50 and transformer encoder for TFLite and ONNX, with LiteRT's answers.

Usage: convert.py FOLDER. The folder gets a manifest in the corpus's format, in which `onnx` names the other file.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers
from onnxruntime import quantization

BATCHES = (1, 10)
OpResolverType = tf.lite.experimental.OpResolverType


def resnet50() -> keras.Model:
    x = keras.Input((224, 224, 3), name="x")
    network = keras.applications.ResNet50(weights=None, input_tensor=x, classifier_activation=None)
    # Untrained normalizations would let the values grow with each block. One batch gives them their statistics.
    for layer in network.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0
            layer.gamma.assign(layer.gamma * (0.2 if layer.name.endswith("_3_bn") else 1))
    network(draw((4, 224, 224, 3)), training=True)
    return network


def gelu(x: tf.Tensor) -> tf.Tensor:
    """As PyTorch exports it. Keras's own uses erfc, which ONNX lacks."""
    return 0.5 * x * (1 + tf.math.erf(x / np.float32(np.sqrt(2))))


def encoder() -> keras.Model:
    """Has the sizes of MiniLM-L6, and takes 128 embedded tokens."""
    y = x = keras.Input((128, 384), name="x")
    for _ in range(6):
        y = layers.LayerNormalization()(y + layers.MultiHeadAttention(12, 32)(y, y))
        y = layers.LayerNormalization()(y + layers.Dense(384)(layers.Dense(1536, activation=gelu)(y)))
    return keras.Model(x, y)


def draw(shape: tuple[int, ...], seed: int = 1) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def build(network: Callable[[], keras.Model]) -> keras.Model:
    keras.utils.set_random_seed(1)
    model = network()
    # Biases start at zero and gains at one, and the converters would drop both.
    for weight in model.trainable_weights:
        if weight.name != "kernel":
            weight.assign(weight + draw(weight.shape) / 20)
    return model


def samples(shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    return (draw(shape, seed) for seed in range(1, 4))


def to_tflite(function: tf.types.experimental.PolymorphicFunction, shape: tuple[int, ...], form: str) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()])
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "int8":
        # Its input and output stay float32, since LiteRT.js takes no int8.
        converter.representative_dataset = lambda: ([x] for x in samples(shape))
    return converter.convert()


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.inputs = ({"x": x} for x in samples(shape))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)


def quantize_onnx(source: Path, target: Path, shape: tuple[int, ...], form: str) -> None:
    """ONNX Runtime's own quantizer gives it the graph that it runs best."""
    quantization.quant_pre_process(source, target, skip_symbolic_shape=True)
    if form == "int8":
        quantization.quantize_static(target, target, Calibration(shape), activation_type=quantization.QuantType.QUInt8)
    else:
        quantization.quantize_dynamic(target, target)


def answer(path: Path, x: np.ndarray, kernels: OpResolverType) -> tuple[str, str, np.ndarray]:
    interpreter = tf.lite.Interpreter(str(path), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    [source], [result] = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(source["index"], x)
    interpreter.invoke()
    return source["name"], result["name"], interpreter.get_tensor(result["index"])


def entry_of(folder: Path, name: str, form: str, x: np.ndarray) -> dict[str, object]:
    path = folder / f"{name}.tflite"
    source, result, y = answer(path, x, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    spread = np.abs(answer(path, x, OpResolverType.AUTO)[2] - y).max()
    np.save(folder / f"{name}.x.npy", x)
    np.save(folder / f"{name}.y.npy", y)
    step = {
        "inputs": {source: f"{name}.x.npy"},
        "outputs": {result: {"file": f"{name}.y.npy", "spread": float(spread)}},
    }
    return {
        "name": name,
        "file": path.name,
        "kinds": [form],
        "expected": "builtin",
        "cases": [{"signature": None, "steps": [step]}],
    }


def convert(folder: Path, network: Callable[[], keras.Model], quantized: str) -> Iterator[dict[str, object]]:
    model = build(network)
    for batch in BATCHES:
        shape = (batch, *model.input_shape[1:])
        signature = [tf.TensorSpec(shape, name="x")]
        function = tf.function(lambda x: model(x), input_signature=signature)
        float_onnx = folder / f"{network.__name__}_float.onnx"
        for form in ("float", quantized):
            name = f"{network.__name__}_{form}" + (f"_x{batch}" if batch > 1 else "")
            (folder / f"{name}.tflite").write_bytes(to_tflite(function, shape, form))
            entry = entry_of(folder, name, form, draw(shape))
            if batch > 1:
                yield entry
                continue
            if form == "float":
                tf2onnx.convert.from_function(function, signature, opset=17, output_path=str(float_onnx))
            else:
                quantize_onnx(float_onnx, folder / f"{name}.onnx", shape, form)
            yield entry | {"onnx": f"{name}.onnx"}


if __name__ == "__main__":
    target = Path(sys.argv[1])
    manifest = [*convert(target, resnet50, "int8"), *convert(target, encoder, "dynamic-range")]
    (target / "manifest.json").write_text(json.dumps(manifest))
