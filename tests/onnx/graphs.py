"""Makes a row's model, and draws the inputs of its runs."""

from collections.abc import Mapping

import ml_dtypes
import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from rows import Drawn, Given, Model, Op, Output, Row, element_type

Arrays = dict[str, np.ndarray]


def is_integer(dtype: np.dtype) -> bool:
    return "int" in dtype.name


def declare(name: str, arrays: list[np.ndarray], is_free: bool = False) -> onnx.ValueInfoProto:
    """Declares the sizes that all of `arrays` share, unless `is_free`."""
    shape = None
    if len({array.ndim for array in arrays}) == 1:
        axes = zip(*(array.shape for array in arrays), strict=True)
        shape = [sizes[0] if len(set(sizes)) == 1 and not is_free else None for sizes in axes]
    return helper.make_tensor_value_info(name, element_type(arrays[0].dtype), shape)


class Graph:
    """The model's outputs have no types yet, unless the row gave a whole model."""

    def __init__(self, row: Row, opset: int, dtype: np.dtype, random: np.random.Generator) -> None:
        self.dtype, self.random, self.sizes = dtype, random, row.sizes
        self.inputs: dict[str, Drawn | Given] = {}
        self.constants: Arrays = {}
        self.nodes: list[onnx.NodeProto] = []
        self.names: dict[Drawn | Given | Op, list[str]] = {}
        whole = row.results[0] if isinstance(row.results[0], Model) else None
        if whole:
            for name, operand in whole.operands.items():
                self.add_leaf(operand, name)
        outputs = [] if whole else [name for result in row.results for name in self.add(result) if name]
        counts = [len(each.values) for each in self.inputs.values() if isinstance(each, Given)]
        self.runs = [self.draw_run(index) for index in range(max([len(row.sizes), *counts]))]
        self.rejected = [
            {**self.runs[0], name: self.literal(value, each.dtype)}
            for name, each in self.inputs.items()
            if isinstance(each, Given)
            for value in each.rejected
        ]
        self.model = onnx.ModelProto.FromString(whole.proto.SerializeToString()) if whole else self.make(outputs, opset)
        self.model.graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in self.constants.items())

    def make(self, outputs: list[str], opset: int) -> onnx.ModelProto:
        inputs = [declare(name, [run[name] for run in self.runs + self.rejected]) for name in self.inputs]
        for port, operand in zip(inputs, self.inputs.values(), strict=True):
            for axis, size in enumerate(operand.shape if isinstance(operand, Drawn) else []):
                if isinstance(size, str):
                    port.type.tensor_type.shape.dim[axis].dim_param = size
        graph = helper.make_graph(self.nodes, "row", inputs, [helper.make_empty_tensor_value_info(y) for y in outputs])
        standard = helper.make_opsetid("", opset)
        others = [helper.make_opsetid(domain, 1) for domain in sorted({node.domain for node in self.nodes} - {""})]
        version = max(4, helper.find_min_ir_version_for([standard], ignore_unknown=True))
        return helper.make_model(graph, opset_imports=[standard, *others], ir_version=version)

    def add(self, operand: object) -> list[str]:
        """Gives the names of an operand's values. One that is used twice is added once."""
        if operand is None:
            return [""]
        if isinstance(operand, Output):
            return [self.add(operand.op)[operand.index]]
        if not isinstance(operand, Drawn | Given | Op):
            return [self.add_leaf(operand)]
        if operand not in self.names:
            self.names[operand] = self.add_node(operand) if isinstance(operand, Op) else [self.add_leaf(operand)]
        return self.names[operand]

    def add_leaf(self, operand: object, name: str | None = None) -> str:
        if isinstance(operand, Given) or (isinstance(operand, Drawn) and not operand.is_constant):
            name = name or f"x{len(self.inputs)}"
            self.inputs[name] = operand
        else:
            name = name or f"c{len(self.constants)}"
            self.constants[name] = self.draw(operand, {}) if isinstance(operand, Drawn) else self.literal(operand)
        return name

    def add_node(self, op: Op) -> list[str]:
        inputs = [self.add(operand)[0] for operand in op.operands]
        outputs = [f"y{len(self.nodes)}_{index}" if is_named else "" for index, is_named in enumerate(op.outputs)]
        node = helper.make_node(op.op_type, inputs, outputs, domain=op.domain)
        for name, value in op.attributes.items():
            if value is None:
                continue
            stored = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            kind = onnx.AttributeProto.INTS if isinstance(stored, list) and not stored else None
            node.attribute.append(helper.make_attribute(name, stored, attr_type=kind))
        self.nodes.append(node)
        return outputs

    def literal(self, value: ArrayLike, dtype: DTypeLike = None) -> np.ndarray:
        """Python's integers are int64, and its floats have the case's type. NumPy's values keep theirs."""
        array = np.asarray(value, dtype)
        if dtype is None and not isinstance(value, np.ndarray | np.generic) and array.dtype.kind == "f":
            return array.astype(self.dtype)
        return array.astype(object) if array.dtype.kind == "U" else array

    def draw(self, drawn: Drawn, sizes: Mapping[str, int]) -> np.ndarray:
        dtype = np.dtype(drawn.dtype or self.dtype)
        shape = [sizes[size] if isinstance(size, str) else size for size in drawn.shape]
        if dtype == np.bool_:
            return np.asarray(self.random.random(shape) < 0.5)
        if not is_integer(dtype):
            return np.asarray(self.random.uniform(*(drawn.span or (-2, 2)), shape)).astype(dtype)
        limits = ml_dtypes.iinfo(dtype)
        low, high = drawn.span or ((limits.min, limits.max) if dtype.itemsize == 1 else (-20, 20))
        whole = self.random.integers(max(low, limits.min), min(high, limits.max), shape, endpoint=True)
        return np.asarray(whole).astype(dtype)

    def draw_run(self, index: int) -> Arrays:
        """The last of a row's sizes, or of an input's values, also serves the runs after it."""
        sizes = self.sizes[min(index, len(self.sizes) - 1)]
        return {
            name: self.draw(each, sizes)
            if isinstance(each, Drawn)
            else self.literal(each.values[min(index, len(each.values) - 1)], each.dtype)
            for name, each in self.inputs.items()
        }
