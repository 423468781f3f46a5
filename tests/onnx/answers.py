"""Asks onnxruntime, or ONNX's reference evaluator, for a model's outputs."""

import re
from collections.abc import Sequence

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

Arrays = dict[str, np.ndarray]
Level = onnxruntime.GraphOptimizationLevel

# What onnxruntime says of an opset, an operator or a type that it lacks. Any other failure is the row's.
LACKING = re.compile(
    r"NOT_IMPLEMENTED|official support|Unsupported model IR|No Op registered|not a registered function"
    r"|Numpy_type \d+ can't be converted|No corresponding Numpy type|Unsupported OrtValue"
)

onnxruntime.set_default_logger_severity(4)


def open_session(
    model: bytes | str, level: Level = Level.ORT_DISABLE_ALL, save_as: str = ""
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = save_as
    options.intra_op_num_threads = 1
    # Without this, products of uint8 and int8 saturate on processors that have AVX2 but no VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run_session(session: onnxruntime.InferenceSession, inputs: Arrays) -> Arrays:
    return dict(zip([port.name for port in session.get_outputs()], session.run(None, inputs), strict=True))


def from_reference(model: onnx.ModelProto, runs: Sequence[Arrays]) -> tuple[str, list[Arrays]]:
    evaluator = ReferenceEvaluator(model)
    with np.errstate(all="ignore"):
        results = [map(np.asarray, evaluator.run(None, inputs)) for inputs in runs]
    return "ONNX's reference evaluator", [dict(zip(evaluator.output_names, each, strict=True)) for each in results]


def from_either(model: onnx.ModelProto, runs: Sequence[Arrays]) -> tuple[str, list[Arrays]]:
    """Gives the source's name, and the outputs of each run."""
    try:
        session = open_session(model.SerializeToString())
        return "onnxruntime", [run_session(session, inputs) for inputs in runs]
    except Exception as error:
        if not LACKING.search(str(error)):
            raise
    return from_reference(model, runs)
