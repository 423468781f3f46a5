"""Writes a network as an ONNX file."""

from pathlib import Path

import numpy as np
import tf2onnx
from onnxruntime import quantization

from network import Network, Shape, samples


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, shape: Shape) -> None:
        self.inputs = ({"x": x} for x in samples(shape))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)


def quantize(path: Path, shape: Shape, form: str) -> None:
    """ONNX Runtime's own quantizer gives it the graph that it runs best."""
    quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
    if form == "int8":
        quantization.quantize_static(path, path, Calibration(shape), activation_type=quantization.QuantType.QUInt8)
    else:
        quantization.quantize_dynamic(path, path)


def write(folder: Path, network: Network, form: str, batch: int, channels_first: bool = False) -> None:
    path, function = folder / "model.onnx", network.trace(batch)
    transposed = ["x"] if channels_first else None
    tf2onnx.convert.from_function(
        function, function.input_signature, opset=17, inputs_as_nchw=transposed, output_path=str(path)
    )
    if form != "float":
        quantize(path, (batch, *network.shape), form)
