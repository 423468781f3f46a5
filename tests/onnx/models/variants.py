"""Changes a model as onnxruntime's tools do: `variants.py OUTPUT KIND FEED MODEL [PATH...]`."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.onnx_model import OnnxModel
from onnxruntime.transformers.optimizer import optimize_model

import feeds
from answers import Arrays, Level, open_session
from pinning import pin

Runs = Sequence[Arrays]


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, runs: Runs) -> None:
        self.runs = iter(runs)

    def get_next(self) -> Arrays | None:
        return next(self.runs, None)


def float16(model: Path, output: Path, _runs: Runs) -> None:
    halved = OnnxModel(onnx.load(model))
    halved.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    halved.save_model_to_file(str(output))


def qdq(model: Path, output: Path, runs: Runs) -> None:
    quantization.quantize_static(model, output, Calibration(runs), QuantFormat.QDQ, per_channel=True)


def qdq_uint8(model: Path, output: Path, runs: Runs) -> None:
    types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8}
    quantization.quantize_static(model, output, Calibration(runs), QuantFormat.QDQ, **types)


def qoperator(model: Path, output: Path, runs: Runs) -> None:
    types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QInt8}
    quantization.quantize_static(model, output, Calibration(runs), QuantFormat.QOperator, **types)


def dynamic(model: Path, output: Path, _runs: Runs) -> None:
    quantization.quantize_dynamic(model, output, weight_type=QuantType.QUInt8)


def int4(model: Path, output: Path, _runs: Runs) -> None:
    quantizer = MatMulNBitsQuantizer(onnx.load(model), block_size=32, is_symmetric=False)
    quantizer.process()
    quantizer.model.save_model_to_file(str(output))


def extended(model: Path, output: Path, _runs: Runs) -> None:
    open_session(str(model), Level.ORT_ENABLE_EXTENDED, save_as=str(output))


def fused(model: Path, output: Path, _runs: Runs) -> None:
    optimize_model(str(model), "bert", opt_level=0).save_model_to_file(str(output))


def external(model: Path, output: Path, _runs: Runs) -> None:
    onnx.save(onnx.load(model), output, save_as_external_data=True, location="weights.bin", size_threshold=256)


def pinned_ranges(model: Path, output: Path, runs: Runs) -> None:
    """A value that rounds the other way in dynamic quantization moves all that follows."""
    names = {node.input[0] for node in onnx.load(model).graph.node if node.op_type == "DynamicQuantizeLinear"}
    onnx.save(pin(model, sorted(names), runs[0]), output)


def pinned_phases(model: Path, output: Path, runs: Runs) -> None:
    """Kokoro rounds its durations, takes the sine of thousands of radians, and takes the angles of a faint spectrum."""
    nodes = onnx.load(model).graph.node
    names = [node.output[0] for node in nodes if node.op_type in ("Round", "STFT")]
    names += [node.input[0] for node in nodes if node.op_type == "Sin" and "l_sin_gen" in node.name]
    onnx.save(pin(model, names, runs[0]), output)


def main(output: Path, kind: str, feed: str, paths: Sequence[Path]) -> None:
    logging.disable(logging.WARNING)
    output.parent.mkdir(parents=True, exist_ok=True)
    globals()[kind](paths[0], output, feeds.runs_of(feed, paths))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], [*map(Path, sys.argv[4:])])
