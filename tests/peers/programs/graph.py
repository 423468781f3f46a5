"""Builds a model operator by operator, and draws seeded inputs for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from litert import Arrays
from model_writer import Operator, Tensor
from quantization import Quantization
from rows import SPAN, Shape, Span

COMPARISONS = {"EQUAL", "GREATER", "LESS", "NOT_EQUAL"}


@dataclass(eq=False)
class Wire(Tensor):
    """A size of -1 is only known at run time."""

    # Keeps its value from run to run.
    state: bool = False
    # Stands for a variable or a hash table.
    handle: bool = False
    # Not even its rank is known before it is computed.
    unranked: bool = False
    # Where an input's values are drawn from.
    span: Span = SPAN


@dataclass
class Instruction(Operator):
    # Tensors that only carry the scales of an integer LSTM's inner results.
    intermediates: Sequence[Wire] = ()
    operator_version: int = 1


@dataclass
class Run:
    """A step whose outputs are yet to be computed."""

    inputs: Arrays
    signature: str | None = None
    # The peer must refuse it, and Tensorlane must fail with "invalid-input".
    rejected: bool = False


# Anything but a wire becomes a constant: int32 or float32 unless it is an array. None is an omitted input.
Operand = Wire | ArrayLike | None
# Takes a graph and its inputs, and gives its outputs.
Function = Callable[..., Wire | Sequence[Wire]]


def wire(*shape: int, dtype: DTypeLike = np.float32, quantization: Quantization | None = None) -> Wire:
    return Wire(np.dtype(dtype), shape, quantization)


def state(*shape: int, dtype: DTypeLike = np.float32, quantization: Quantization | None = None) -> Wire:
    return Wire(np.dtype(dtype), shape, quantization, state=True)


def handle() -> Wire:
    return Wire(np.dtype(np.int32), (), handle=True)


def like(other: Wire, shape: Shape | None = None) -> Wire:
    return Wire(other.dtype, other.shape if shape is None else shape, other.quantization, handle=other.handle)


def constant(values: ArrayLike, dtype: DTypeLike | None = None, quantization: Quantization | None = None) -> Wire:
    """With `quantization`, the values are the real ones."""
    array = np.asarray(values)
    if dtype is None and not isinstance(values, np.ndarray | np.generic):
        dtype = {"i": np.int32, "f": np.float32}.get(array.dtype.kind)
    array = quantization.quantize(array, dtype) if quantization else array.astype(dtype or array.dtype)
    return Wire(array.dtype, array.shape, quantization, array)


@dataclass(eq=False)
class Graph:
    """One subgraph. `model` lists all of the model's, in order."""

    random: np.random.Generator
    model: list["Graph"] = field(default_factory=list)
    signature: str | None = None
    operators: list[Instruction] = field(default_factory=list)
    inputs: dict[str, Wire] = field(default_factory=dict)
    outputs: dict[str, Wire] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.index = len(self.model)
        self.model.append(self)

    def sibling(self, signature: str | None = None) -> "Graph":
        return Graph(self.random, self.model, signature)

    def function(self, body: Function, *arguments: Wire) -> "Graph":
        """A new subgraph, whose inputs are like the arguments."""
        graph = self.sibling()
        graph.inputs = {f"argument{index}": like(each) for index, each in enumerate(arguments)}
        results = body(graph, *graph.inputs.values())
        graph.returns(*([results] if isinstance(results, Wire) else results))
        return graph

    def input(
        self,
        name: str,
        *shape: int,
        dtype: DTypeLike = np.float32,
        quantization: Quantization | None = None,
        span: Span = SPAN,
    ) -> Wire:
        self.inputs[name] = Wire(np.dtype(dtype), shape, quantization, span=span)
        return self.inputs[name]

    def returns(self, *outputs: Wire) -> None:
        self.outputs = {f"output{index}": each for index, each in enumerate(outputs)}

    def emit(
        self,
        name: str,
        operands: Sequence[Operand],
        outputs: Sequence[Wire],
        options: Mapping[str, object] | None = None,
        **fields: object,
    ) -> Sequence[Wire]:
        """A keyword is a field of Instruction."""
        inputs = [each if each is None or isinstance(each, Wire) else constant(each) for each in operands]
        self.operators.append(Instruction(name, inputs, outputs, options or {}, **fields))
        return outputs

    def op(self, name: str, first: Wire, *rest: Operand, shape: Shape | None = None, **options: object) -> Wire:
        """An operator with one output, which is like the first operand unless it is a comparison's."""
        result = wire(*first.shape, dtype=np.bool_) if name in COMPARISONS else like(first, shape)
        return self.emit(name, [first, *rest], [result], options)[0]

    def uniform(self, *shape: int, span: Span = (-0.8, 1)) -> np.ndarray:
        return self.random.uniform(*span, shape).astype(np.float32)

    def run(self, *sizes: int, rejected: bool = False, **given: ArrayLike) -> Run:
        """Draws the inputs that are not given. In each of them, `sizes` replace the sizes of -1 in order."""
        inputs = {
            name: np.array(given[name], each.dtype.type) if name in given else self._draw(each, sizes)
            for name, each in self.inputs.items()
        }
        return Run(inputs, self.signature, rejected)

    def _draw(self, tensor: Wire, sizes: Shape) -> np.ndarray:
        remaining = iter(sizes)
        real = self.random.uniform(*tensor.span, [next(remaining) if size < 0 else size for size in tensor.shape])
        if tensor.quantization:
            return tensor.quantization.quantize(real, tensor.dtype)
        return np.asarray(real > np.mean(tensor.span) if tensor.dtype.kind == "b" else real).astype(tensor.dtype)
