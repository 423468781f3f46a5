"""The ways in which a recurrent operator stores its tensors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np
from numpy.typing import DTypeLike

from programs.graph import Graph, Wire, constant
from programs.program import Program, Steps, program
from quantization import Quantization, covering
from rows import Span

INPUT_SPAN = (-1, 1.5)


class Form(Enum):
    FLOAT = auto()
    # Float tensors and int8 weights. The kernel quantizes each row of its inputs and state as it goes.
    HYBRID = auto()
    HYBRID_ASYMMETRIC = auto()
    # The same signed bytes in tensors of type uint8, as the first converter wrote them.
    HYBRID_UINT8 = auto()
    INT8 = auto()
    INT16 = auto()

    @property
    def dtype(self) -> DTypeLike:
        """Of inputs and outputs."""
        return {Form.INT8: np.int8, Form.INT16: np.int16}.get(self, np.float32)

    @property
    def integer(self) -> bool:
        return self.dtype != np.float32

    def covering(self, span: Span) -> Quantization | None:
        return covering(*span, self.dtype) if self.integer else None

    def input(self, graph: Graph, name: str, *shape: int) -> Wire:
        return graph.input(name, *shape, dtype=self.dtype, quantization=self.covering(INPUT_SPAN), span=INPUT_SPAN)

    def weights(self, values: np.ndarray, dtype: DTypeLike = np.int8, largest: int | None = None) -> Wire:
        if self is Form.FLOAT:
            return constant(values)
        stored = constant(values, dtype, Quantization.of(np.abs(values).max() / (largest or np.iinfo(dtype).max)))
        if self is Form.HYBRID_UINT8:
            return replace(stored, dtype=np.dtype(np.uint8), constant=stored.constant.view(np.uint8))
        return stored

    def bias(self, values: np.ndarray, *factors: Wire, divisor: int = 1) -> Wire:
        """In an integer form, its scale is the product of the factors' scales."""
        if not self.integer:
            return constant(values)
        scale = np.prod([each.quantization.scale for each in factors]) / divisor
        return constant(values, np.int64 if self is Form.INT16 else np.int32, Quantization.of(scale))

    def options(self, activation: str, **others: object) -> dict[str, object]:
        asymmetric = self is Form.HYBRID_ASYMMETRIC
        return {"fused_activation_function": activation, "asymmetric_quantize_inputs": asymmetric, **others}


FLOATING = [Form.FLOAT, Form.HYBRID, Form.HYBRID_ASYMMETRIC]


def matrix(graph: Graph, rows: int, columns: int) -> np.ndarray:
    """Its products stay near 1 at any size. The gain differs, which gives away a scale taken from another matrix."""
    return graph.uniform(rows, columns, span=(-1, 1)) * float(graph.random.uniform(0.8, 1.6) / np.sqrt(columns))


def in_forms(
    operator: str, function: Callable[..., Steps], forms: Sequence[Form], *settings: dict[str, object]
) -> list[Program]:
    """A program for each form and each set of settings, with the float one as its twin."""
    return [
        replace(
            program(operator, function, form, **each),
            twin=None if form is Form.FLOAT else program(operator, function, Form.FLOAT, **each),
        )
        for each in settings
        for form in forms
    ]
