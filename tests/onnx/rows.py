"""The words in which the files of families/ describe cases. README.md lists them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike

DEFAULT_OPSET = 23
MICROSOFT = "com.microsoft"

FLOATS = ("float32", "float16", "float64")
INTEGERS = ("int32", "int64", "int8", "uint8")

Span = tuple[float, float] | None


@dataclass(eq=False)
class Drawn:
    """Random values. A size that is a name is free, and the row's `sizes` give it for each run."""

    shape: Sequence[int | str]
    dtype: DTypeLike
    span: Span
    is_constant: bool


@dataclass(eq=False)
class Given:
    """An input with these values, one for each run. A run with one of `rejected` must be "invalid-input"."""

    values: Sequence[ArrayLike]
    dtype: DTypeLike
    rejected: Sequence[ArrayLike] = ()


@dataclass(eq=False)
class Op:
    op_type: str
    operands: Sequence[object]
    attributes: Mapping[str, object]
    domain: str
    # Whether each output has a name.
    outputs: Sequence[bool]

    def __getitem__(self, index: int) -> "Output":
        return Output(self, range(len(self.outputs))[index])


@dataclass
class Output:
    op: Op
    index: int


@dataclass
class Model:
    proto: onnx.ModelProto
    operands: Mapping[str, object]


@dataclass
class Row:
    results: Sequence[Op | Output | Model]
    opset: int | Sequence[int] = DEFAULT_OPSET
    types: Sequence[DTypeLike] = ("float32",)
    sizes: Sequence[Mapping[str, int]] = field(default_factory=lambda: [{}])
    # What the case's name says after its operator, in place of the operands and attributes.
    name: str | None = None
    operator: str | None = None
    # The code with which the load or the run must fail.
    error: str | None = None
    # Takes the place of onnxruntime. A function is given every input and then every constant, in order of first use.
    source: Literal["reference"] | Callable[..., ArrayLike | tuple[ArrayLike, ...]] | None = None
    # The share of the largest value by which a float may be off, and likewise a 16-bit float.
    share: float | None = None
    half_share: float | None = None
    # The steps by which a quantized output may be off.
    steps: int | None = None


def x(*shape: int | str, dtype: DTypeLike = None, span: Span = None) -> Drawn:
    return Drawn(shape, dtype, span, is_constant=False)


def const(*shape: int, dtype: DTypeLike = None, span: Span = None) -> Drawn:
    return Drawn(shape, dtype, span, is_constant=True)


def given(*values: ArrayLike, dtype: DTypeLike = None, rejected: Sequence[ArrayLike] = ()) -> Given:
    return Given(values, dtype, rejected)


def op(op_type: str, /, *operands: object, domain: str = "", outputs: int | Sequence[int] = 1, **named: object) -> Op:
    present = [True] * outputs if isinstance(outputs, int) else [bool(each) for each in outputs]
    return Op(op_type, operands, named, domain, present)


def model(source: str | onnx.ModelProto, /, **operands: object) -> Model:
    """A whole model, in ONNX's textual syntax or as a message. An operand that is a constant becomes an initializer."""
    return Model(onnx.parser.parse_model(source) if isinstance(source, str) else source, operands)


def row(*results: Op | Output | Model, **settings: object) -> Row:
    return Row(results, **settings)


def table(*ops: Op | Output | Model, **settings: object) -> list[Row]:
    """A row for each of `ops`, all with the same settings."""
    return [row(each, **settings) for each in ops]


def element_type(dtype: DTypeLike) -> int:
    """The number by which an attribute names a type."""
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
