"""The words that case tables are written in. A row is an expression, and yields one case for each of its types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
from ml_dtypes import bfloat16, int4
from numpy.typing import ArrayLike, DTypeLike

from litert import Kernels
from sparsity import Sparsity


@dataclass(frozen=True)
class Type:
    """How a case stores its tensors."""

    name: str
    dtype: DTypeLike
    quantized: bool = False
    per_channel: bool = False
    # The type of `Weights`, where it does not follow from `dtype`, and the size of their blocks if they have any.
    weights: DTypeLike | None = None
    block: int = 0


# Each is a tuple, so that they add up: FLOAT + INT8.
Types = tuple[Type, ...]
FLOAT = (Type("float32", np.float32),)
FLOAT16 = (Type("float16", np.float16),)
INT8 = (Type("int8", np.int8, quantized=True),)
UINT8 = (Type("uint8", np.uint8, quantized=True),)
INT16 = (Type("int16", np.int16, quantized=True),)
INT8_PER_CHANNEL = (Type("int8/channel", np.int8, quantized=True, per_channel=True),)
INT16_PER_CHANNEL = (Type("int16/channel", np.int16, quantized=True, per_channel=True),)
INT32 = (Type("int32", np.int32),)
INT64 = (Type("int64", np.int64),)
BOOL = (Type("bool", np.bool_),)
QUANTIZED = INT8 + UINT8 + INT16
PER_CHANNEL = INT8_PER_CHANNEL + INT16_PER_CHANNEL
INTEGER = INT32 + INT64
NUMERIC = FLOAT + QUANTIZED + INTEGER
ALL = NUMERIC + BOOL

BFLOAT16 = (Type("bfloat16", bfloat16),)
FLOAT64 = (Type("float64", np.float64),)
PLAIN_INT4 = (Type("plain int4", int4),)
PLAIN_INT8 = (Type("plain int8", np.int8),)
PLAIN_UINT8 = (Type("plain uint8", np.uint8),)
PLAIN_INT16 = (Type("plain int16", np.int16),)
UINT16 = (Type("uint16", np.uint16),)
UINT32 = (Type("uint32", np.uint32),)
UINT64 = (Type("uint64", np.uint64),)
COMPLEX64 = (Type("complex64", np.complex64),)
COMPLEX128 = (Type("complex128", np.complex128),)
STRING = (Type("string", np.object_),)
INT4 = (Type("int4", int4, quantized=True),)
HALVES = FLOAT16 + BFLOAT16
PLAIN = PLAIN_INT8 + PLAIN_UINT8 + PLAIN_INT16
UNSIGNED = UINT16 + UINT32 + UINT64
COMPLEX = COMPLEX64 + COMPLEX128
# The rest of the types whose elements have 1, 2, 4 or 8 bytes.
RARE = HALVES + FLOAT64 + PLAIN + UNSIGNED + COMPLEX64

Shape = tuple[int, ...]
Span = tuple[float, float]
# Off centre, so that zero points are not trivial and sums do not cancel.
SPAN = (-2, 3)


@dataclass(frozen=True)
class Data:
    """Random values within `span`, or else `values`. Operands of equal span are quantized alike."""

    shape: Shape
    span: Span = SPAN
    constant: bool = False
    values: ArrayLike | None = None
    stored_as: Type | None = None
    # Rounds to whole numbers, so that some are equal and some are zero.
    whole: bool = False
    # The share of booleans that are true.
    share: float = 0.5


@dataclass(frozen=True)
class Weights:
    """Symmetric int8 in a signed quantized case, with a scale for each index of `axis` if it is per channel."""

    shape: Shape
    axis: int = 0
    span: Span = (-0.8, 1)
    constant: bool = True
    sparsity: Sparsity | None = None
    shuffled: bool = False


@dataclass(frozen=True)
class Bias:
    """In a quantized case, wide integers at the product of the scales of the operands before it."""

    size: int
    span: Span = (-1, 1)
    constant: bool = True
    dtype: DTypeLike | None = None
    # For operators that LiteRT will not run without a bias: it is given zeros, and the case's model has none.
    omitted: bool = False


@dataclass(frozen=True)
class Indices:
    """Run-time numbers. Each value of `then` adds a run, and each of `rejected` one that fails as "invalid-input"."""

    values: ArrayLike
    dtype: DTypeLike = np.int32
    rejected: Sequence[ArrayLike] = ()
    then: Sequence[ArrayLike] = ()


class Scale(Enum):
    """Output quantization that an operator dictates."""

    SAME = "that of the first quantized input"
    PROBABILITY = "0 to 1"
    SIGNED_UNIT = "-1 to 1"
    LOG_PROBABILITY = "-16 to 0"


# Room around the results, without which the type's own limits would do a fused activation's work.
HEADROOM = 1.25


@dataclass(frozen=True)
class Node:
    operator: str
    operands: Sequence["Operand"]
    # The schema's fields in snake case, or the keys of SHORTHANDS.
    options: Mapping[str, object] = field(default_factory=dict)
    custom_options: bytes | None = None
    outputs: int = 1
    # The types of the last outputs, where they are not the case's.
    to: Types = ()
    # A number is the width of the quantized range over that of the results: below 1, the extremes saturate.
    scale: Scale | float = HEADROOM
    # The first output in NumPy, from the operands' real values. See `audit.py` for when it overrules LiteRT.
    formula: Callable[..., np.ndarray] | None = None
    # Makes an inner node's result an output of the model too.
    exposed: bool = False
    kernels: Sequence[Kernels] = (Kernels.REFERENCE, Kernels.OPTIMIZED)
    # What a dynamic-range kernel does to its `Data`, after which the float kernel must give the same answer.
    rounding: Callable[[np.ndarray], np.ndarray] | None = None
    # More than one, where the shape of an output depends on random values.
    runs: int = 1
    # The shape of a further output, of uint8, that only the kernel uses.
    workspace: Shape | None = None
    # Stores the model's buffers after the flatbuffer.
    appended: bool = False


# An integer or a list is an int32 constant, an array a constant of its own type, and None an omitted input.
Operand = Data | Weights | Bias | Indices | Node | int | list | np.ndarray | None

# A shorthand for two fields takes one value for both, or (height, width).
SHORTHANDS = {
    "activation": ["fused_activation_function"],
    "stride": ["stride_h", "stride_w"],
    "dilation": ["dilation_h_factor", "dilation_w_factor"],
    "window": ["filter_height", "filter_width"],
}
ACTIVATIONS = ["RELU", "RELU6", "RELU_N1_TO_1"]


@dataclass(frozen=True)
class Row:
    type: Type
    node: Node

    @property
    def name(self) -> str:
        """Seeds the row's values, so that adding a row changes no other."""
        return f"{self.type.name} {describe(self.node)}"


def table(types: Types, *nodes: Node, also: Types = ()) -> list[Row]:
    """The types of `also` get only the first three nodes."""
    return [Row(each, node) for index, node in enumerate(nodes) for each in types + (also if index < 3 else ())]


def op(operator: str, *operands: Operand, **settings: object) -> Node:
    """A keyword is a field of Node, or else an option of the operator."""
    fields = {name: settings.pop(name) for name in list(settings) if name in Node.__dataclass_fields__}
    return Node(operator, operands, settings, **fields)


def move(operator: str, *operands: Operand, **settings: object) -> Node:
    """An operator that computes no new values, and so keeps its input's quantization."""
    return op(operator, *operands, scale=Scale.SAME, **settings)


def x(*shape: int, span: Span = SPAN) -> Data:
    return Data(shape, span)


def const(*shape: int, span: Span = SPAN) -> Data:
    return Data(shape, span, constant=True)


def whole(*shape: int, span: Span = SPAN) -> Data:
    return Data(shape, span, whole=True)


def mask(*shape: int, constant: bool = False) -> Data:
    return Data(shape, constant=constant, stored_as=BOOL[0])


def given(values: ArrayLike, constant: bool = False) -> Data:
    return Data(np.shape(values), constant=constant, values=values)


def varying(first: ArrayLike, *then: ArrayLike, dtype: DTypeLike = np.int32, rejected: Sequence = ()) -> Indices:
    return Indices(first, dtype, rejected, then)


def weighted(types: Types, weights: DTypeLike, block: int = 0) -> Types:
    """The same types with other weights. Under float activations, that is dynamic-range quantization."""
    suffix = f" x {np.dtype(weights)}" + (f"/{block}" if block else "")
    return tuple(replace(each, name=each.name + suffix, weights=weights, block=block) for each in types)


def by_channel(types: Types) -> Types:
    return tuple(replace(each, name=f"{each.name}/channel", per_channel=True) for each in types)


def half(*shape: int) -> Node:
    """Float16 weights, as the converter writes them."""
    return op("DEQUANTIZE", replace(const(*shape), stored_as=FLOAT16[0]), to=FLOAT, formula=np.asarray)


def int64(values: ArrayLike) -> np.ndarray:
    return np.array(values, np.int64)


def float32(values: ArrayLike) -> np.ndarray:
    return np.array(values, np.float32)


def schema_options(node: Node) -> dict[str, object]:
    options = {}
    for name, value in node.options.items():
        fields = SHORTHANDS.get(name, [name])
        options.update(zip(fields, value if isinstance(value, tuple) else [value] * len(fields), strict=True))
    return options


def nodes_of(node: Node) -> list[Node]:
    """In the order in which they run."""
    return [inner for operand in node.operands if isinstance(operand, Node) for inner in nodes_of(operand)] + [node]


def describe(operand: Operand) -> str:
    match operand:
        case Node():
            words = [describe(each) for each in operand.operands]
            words += [f"{name}={value}" for name, value in operand.options.items()]
            words += [operand.custom_options.hex()] if operand.custom_options else []
            words += [f"to {each.name}" for each in operand.to]
            words += [f"range x{operand.scale}"] if operand.scale not in [HEADROOM, *Scale] else []
            words += ["exposed"] if operand.exposed else []
            words += ["appended"] if operand.appended else []
            return f"{operand.operator}({', '.join(words)})"
        case Data(values=None):
            prefix = ("const " if operand.constant else "") + ("whole " if operand.whole else "")
            return prefix + _extent(operand.shape, operand.span, SPAN)
        case Data():
            return f"{'const' if operand.constant else 'given'} {np.asarray(operand.values).tolist()}"
        case Weights():
            extent = _extent(operand.shape, operand.span, Weights.span)
            extent += f" {operand.sparsity}" if operand.sparsity else ""
            return f"{'' if operand.constant else 'run-time '}weights {extent}"
        case Bias(omitted=True):
            return "no bias"
        case Bias():
            dtype = f"{np.dtype(operand.dtype)} " if operand.dtype else ""
            return f"{'' if operand.constant else 'run-time '}{dtype}bias"
        case Indices():
            rejected = f" rejecting {operand.rejected}" if operand.rejected else ""
            values = " then ".join(map(str, [operand.values, *operand.then]))
            return f"run-time {np.dtype(operand.dtype)} {values}{rejected}"
        case np.ndarray():
            return f"{operand.dtype} {operand.tolist()}"
    return str(operand)


def _extent(shape: Shape, span: Span, usual_span: Span) -> str:
    return ("x".join(map(str, shape)) or "scalar") + ("" if span == usual_span else f" in {span[0]:g}..{span[1]:g}")
