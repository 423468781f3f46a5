"""The runtimes that answer a program. Each instance is a freshly loaded model."""

from typing import Protocol

from ai_edge_litert import schema_py_generated as schema
from tflite_micro import runtime

from litert import Arrays, Kernels, LiteRtError, Session


class Peer(Protocol):
    # For a case's `source`.
    name: str

    def __init__(self, model: bytes) -> None: ...

    def run(self, inputs: Arrays, signature: str | None = None) -> Arrays: ...


class LiteRt(Session):
    """The reference kernels, or the optimized ones where those refuse the model."""

    def __init__(self, model: bytes) -> None:
        try:
            super().__init__(model, Kernels.REFERENCE)
        except LiteRtError:
            super().__init__(model, Kernels.OPTIMIZED)
        self.name = f"LiteRT's {self.kernels.name.lower()} kernels"


class Micro:
    name = "TFLite Micro"
    ARENA_BYTES = 1 << 20

    def __init__(self, model: bytes) -> None:
        self._interpreter = runtime.Interpreter.from_bytes(model, arena_size=self.ARENA_BYTES)
        graph = schema.ModelT.InitFromPackedBuf(model).subgraphs[0]
        self._inputs, self._outputs = (
            [graph.tensors[index].name.decode() for index in indices] for indices in (graph.inputs, graph.outputs)
        )

    def run(self, inputs: Arrays, signature: str | None = None) -> Arrays:
        for index, name in enumerate(self._inputs):
            self._interpreter.set_input(inputs[name], index)
        self._interpreter.invoke()
        return {name: self._interpreter.get_output(index).copy() for index, name in enumerate(self._outputs)}
