"""Runs a model on LiteRT."""

import math
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ml_dtypes import int4

from storage import is_string, to_bytes, unpack_int4

Arrays = Mapping[str, np.ndarray]


class Kernels(Enum):
    REFERENCE = OpResolverType.BUILTIN_REF
    OPTIMIZED = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    XNNPACK = OpResolverType.BUILTIN


class LiteRtError(Exception):
    """LiteRT refused a model or its inputs."""


class Session:
    """One interpreter, whose state lasts from run to run."""

    def __init__(self, model: bytes, kernels: Kernels) -> None:
        self.kernels = kernels
        self._subgraph = schema.Model.GetRootAs(model).Subgraphs(0)
        try:
            self._interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels.value)
            self._interpreter.allocate_tensors()
        except (RuntimeError, ValueError) as error:
            raise LiteRtError(str(error)) from error

    def run(self, inputs: Arrays, signature: str | None = None) -> Arrays:
        try:
            if signature:
                return self._interpreter.get_signature_runner(signature)(**inputs)
            for details in self._interpreter.get_input_details():
                self._write(details["index"], inputs[details["name"]])
            self._interpreter.invoke()
        except RuntimeError as error:
            raise LiteRtError(str(error)) from error
        # By the file's names, since DENSIFY renames its output.
        outputs = self._interpreter.get_output_details()
        return {self._subgraph.Tensors(each["index"]).Name().decode(): self._read(each) for each in outputs}

    def _write(self, index: int, array: np.ndarray) -> None:
        if array.ndim == 0 and is_string(array.dtype):
            # `set_tensor` takes the memory of a scalar as its text.
            text = array.item() if isinstance(array.item(), bytes) else array.item().encode()
            self._interpreter.set_tensor(index, np.ndarray((), f"S{len(text)}", text))
        elif array.dtype != int4:
            self._interpreter.set_tensor(index, array)
        elif data := to_bytes(array):
            self._packed(index)[: len(data)] = np.frombuffer(data, np.int8)

    def _read(self, details: Mapping[str, Any]) -> np.ndarray:
        index, shape = details["index"], tuple(details["shape"].tolist())
        is_int4 = self._subgraph.Tensors(index).Type() == schema.TensorType.INT4
        # `get_tensor` refuses an empty tensor that was computed at load.
        if 0 in shape:
            return np.zeros(shape, int4 if is_int4 else details["dtype"])
        if is_int4:
            return unpack_int4(self._packed(index)[: (math.prod(shape) + 1) // 2], shape)
        return np.asarray(self._interpreter.get_tensor(index))

    def _packed(self, index: int) -> np.ndarray:
        """A view of an int4 tensor's bytes, of which only the first half is the tensor's own."""
        view = self._interpreter.tensor(index)()
        if view.ndim == 0:
            raise LiteRtError("Python cannot reach an int4 scalar")
        return view.reshape(-1)


def run_on_first(choices: Sequence[Kernels], model: bytes, runs: Sequence[Arrays]) -> tuple[Session, list[Arrays]]:
    """Uses the first kernels that take both the model and all of the runs."""
    refusals = []
    for kernels in choices:
        try:
            session = Session(model, kernels)
            return session, [session.run(inputs) for inputs in runs]
        except LiteRtError as error:
            refusals.append(f"{kernels.name}: {error}")
    raise LiteRtError("; ".join(refusals))
