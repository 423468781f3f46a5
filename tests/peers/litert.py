"""Runs a model on LiteRT."""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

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
                self._interpreter.set_tensor(details["index"], inputs[details["name"]])
            self._interpreter.invoke()
        except RuntimeError as error:
            raise LiteRtError(str(error)) from error
        return {details["name"]: self._read(details) for details in self._interpreter.get_output_details()}

    def _read(self, details: Mapping[str, Any]) -> np.ndarray:
        # `get_tensor` refuses an empty tensor that was computed at load.
        if 0 in details["shape"]:
            return np.zeros(details["shape"], details["dtype"])
        return np.asarray(self._interpreter.get_tensor(details["index"]))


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
