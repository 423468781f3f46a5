"""Rounds the weights of one of optimum's decoders: `shrink.py FOLDER q4|fp16 OUTPUT`."""

import logging
import sys
from pathlib import Path

import onnx
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.onnx_model import OnnxModel


def q4(model: onnx.ModelProto) -> onnx.ModelProto:
    quantizer = MatMulNBitsQuantizer(model, block_size=32)
    quantizer.process()
    return quantizer.model.model


def fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    halved = OnnxModel(model)
    halved.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    OnnxModel.graph_topological_sort(halved.model.graph)
    return halved.model


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    folder, dtype, output = sys.argv[1:]
    onnx.save({"q4": q4, "fp16": fp16}[dtype](onnx.load(Path(folder, "onnx/model.onnx"))), output)
