"""Writes Circle files with Samsung's own bindings."""

from typing import Any

import flatbuffers
import numpy as np
from circle_schema import circle
from circle_schema.v0_6.circle.SubGraph import SubGraphT as OldSubGraph

Type = circle.TensorType.TensorType
Operator = circle.BuiltinOperator.BuiltinOperator


def table(name: str, /, **fields: object) -> Any:  # noqa: ANN401
    made = getattr(getattr(circle, name), f"{name}T")()
    for key, value in fields.items():
        getattr(made, key)
        setattr(made, key, value)
    return made


class Writer:
    """One subgraph. Its methods give the indices of tensors."""

    def __init__(self, channels_first: bool = False) -> None:
        # Later schemas cannot write the data format.
        self.graph = OldSubGraph() if channels_first else table("SubGraph", debugMetadataIndex=1)
        self.graph.dataFormat = int(channels_first)
        self.graph.tensors, self.graph.operators, self.graph.inputs = [], [], []
        self.model = table("Model", subgraphs=[self.graph], operatorCodes=[], buffers=[table("Buffer")])

    def tensor(self, shape: tuple[int, ...], **fields: object) -> int:
        index = len(self.graph.tensors)
        self.graph.tensors.append(table("Tensor", name=f"t{index}", shape=list(shape), **fields))
        return index

    def input(self, array: np.ndarray) -> int:
        self.graph.inputs.append(self.tensor(array.shape, type=getattr(Type, array.dtype.name.upper())))
        return self.graph.inputs[-1]

    def stored(self, data: bytes, shape: tuple[int, ...], **fields: object) -> int:
        self.model.buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        return self.tensor(shape, buffer=len(self.model.buffers) - 1, **fields)

    def constant(self, array: np.ndarray) -> int:
        return self.stored(array.tobytes(), array.shape, type=getattr(Type, array.dtype.name.upper()))

    def integers(self, *values: int) -> int:
        return self.constant(np.array(values, np.int32))

    def apply(self, name: str, inputs: list[int], shape: tuple[int, ...], options: str = "", **fields: object) -> int:
        code = getattr(Operator, name)
        self.model.operatorCodes.append(table("OperatorCode", deprecatedBuiltinCode=min(code, 127), builtinCode=code))
        operator = table("Operator", opcodeIndex=len(self.graph.operators), inputs=inputs, outputs=[self.tensor(shape)])
        if options:
            operator.builtinOptionsType = getattr(circle.BuiltinOptions.BuiltinOptions, options)
            operator.builtinOptions = table(options, **fields)
        self.graph.operators.append(operator)
        return operator.outputs[0]

    def finish(self) -> bytes:
        """The last operator gives the output."""
        self.graph.outputs = self.graph.operators[-1].outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"CIR0")
        return bytes(builder.Output())
