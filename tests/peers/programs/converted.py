"""Cases for the converted models in models/, which the scripts in conversion/ write."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from case_file import Case, Step
from programs.builder import answer, require_variety
from programs.graph import Graph
from programs.peers import LiteRt
from quantization import Quantization

VOCABULARY = 10
# Roundings add up over a model's layers. The corpus allows the same.
TOLERANCES = {".dynamic_range": {"share": 0.04}, ".int8": {"steps": 4}, ".int16": {"steps": 2}}
# The models of the committed fixture, besides those with Flex operators.
COMPACT = {
    *["keras_cnn.int8.tflite", "keras_gru.float.tflite", "keras_stacked.lists.tflite", "tensorflow_mfcc.float.tflite"],
    *["torch_index_put.float.tflite", "torch_maxpool3d.float.tflite", "torch_slice_assign.float.tflite"],
}


def models() -> list[Path]:
    return sorted((Path(__file__).parent / "models").glob("*.tflite"))


def compact(paths: Sequence[Path]) -> list[Path]:
    return [path for path in paths if path.name in COMPACT or path.match("*.flex.tflite")]


def build_case(path: Path) -> Case:
    if path.with_suffix(".npz").exists():
        return _recorded_case(path)
    model = path.read_bytes()
    runner = Interpreter(model_content=model).get_signature_runner()
    graph = Graph(np.random.default_rng(zlib.crc32(path.name.encode())), signature="serving_default")
    for name, details in runner.get_input_details().items():
        scale, zero_point = details["quantization"]
        quantization = Quantization.of(scale, zero_point) if scale else None
        span = (-1, 1) if scale or details["dtype"] == np.float32 else (0, VOCABULARY)
        graph.input(name, *details["shape_signature"], dtype=details["dtype"], quantization=quantization, span=span)

    steps = answer(LiteRt, model, [graph.run(batch) for batch in (1, 3)])
    require_variety(steps)
    quantized = [name for name, details in runner.get_output_details().items() if details["quantization"][0]]
    tolerance = TOLERANCES.get(Path(path.stem).suffix)
    return Case(path.name, "converted", model, steps, quantized, LiteRt(model).name, tolerance, exact=True)


def _recorded_case(path: Path) -> Case:
    """For a model of one input and one output that LiteRT cannot run. Its .npz has each input and then its answer."""
    model = path.read_bytes()
    root = schema.ModelT.InitFromPackedBuf(model)
    graph = root.subgraphs[0]
    if root.signatureDefs:
        ports = [*root.signatureDefs[0].inputs, *root.signatureDefs[0].outputs]
    else:
        ports = [graph.tensors[index] for index in [*graph.inputs, *graph.outputs]]
    x, y = (port.name.decode() for port in ports)
    with np.load(path.with_suffix(".npz")) as recorded:
        arrays = list(recorded.values())
    steps = [Step({x: given}, {y: expected}) for given, expected in zip(arrays[::2], arrays[1::2], strict=True)]
    require_variety(steps)
    return Case(path.name, "converted", model, steps, [], "Keras or TensorFlow, when the model was converted")
