"""The weights, state and scales of one direction of a full LSTM."""

from dataclasses import dataclass

import numpy as np

from programs.forms import Form, matrix
from programs.graph import Graph, Wire, constant, state, wire
from quantization import Quantization

GATES = ["input", "forget", "cell", "output"]
HIDDEN_SPAN = (-0.9, 1)
PROJECTED_SPAN = (-1.2, 1.5)
CENTRED_SPAN = (-1.28, 1.27)


@dataclass(frozen=True)
class Cell:
    cells: int = 6
    # The input gate is one minus the forget gate.
    cifg: bool = False
    peephole: bool = False
    # The size of the output, or 0 for no projection.
    projection: int = 0
    projection_bias: bool = True
    layer_norm: bool = False
    # The recurrent weights are vectors, and always float.
    diagonal: bool = False
    # An integer cell state is in units of 2 to this power.
    cell_exponent: int = -11
    # An integer projection has a zero point of 0.
    centred: bool = False


class Operands:
    """Each list is in the order of the operator's inputs."""

    def __init__(self, graph: Graph, form: Form, cell: Cell, x: Wire, batch: int) -> None:
        self._graph, self._form, self._cell = graph, form, cell
        self._gates = [gate for gate in GATES if gate != "input" or not cell.cifg]
        self.size = cell.projection or cell.cells
        projected = CENTRED_SPAN if cell.centred else PROJECTED_SPAN
        self.quantization = form.covering(projected if cell.projection else HIDDEN_SPAN)
        hidden = wire(0, dtype=form.dtype, quantization=form.covering(HIDDEN_SPAN))

        from_input = self.weights_from(x)
        self.norms = [self._norm() if cell.layer_norm and gate in self._gates else None for gate in GATES]
        self.weights = [
            *from_input,
            *(self._recurrent() if gate in self._gates else None for gate in GATES),
            *(self._peephole() if cell.peephole and gate in self._gates else None for gate in GATES if gate != "cell"),
            *(each and self._bias(x, each, norm) for each, norm in zip(from_input, self.norms, strict=True)),
            *self._projection(hidden),
        ]
        memory = {"dtype": np.int16, "quantization": Quantization.of(2**cell.cell_exponent)} if form.integer else {}
        self.states = [
            state(batch, self.size, dtype=form.dtype, quantization=self.quantization),
            state(batch, cell.cells, **memory),
        ]
        # The converter gives the gates a scale only where they are normalized.
        gates = [
            wire(0, dtype=np.int16, quantization=Quantization.of(reach / 2**15)) if cell.layer_norm else wire(0)
            for reach in (5, 6, 7, 9)
        ]
        self.intermediates = [*gates, hidden] if form.integer else []

    def weights_from(self, source: Wire) -> list[Wire | None]:
        shape = self._cell.cells, source.shape[-1]
        return [self._form.weights(matrix(self._graph, *shape)) if gate in self._gates else None for gate in GATES]

    def _recurrent(self) -> Wire:
        if self._cell.diagonal:
            return constant(self._graph.uniform(self._cell.cells))
        return self._form.weights(matrix(self._graph, self._cell.cells, self.size))

    def _peephole(self) -> Wire:
        return self._form.weights(self._graph.uniform(self._cell.cells), np.int16 if self._form.integer else np.int8)

    def _norm(self) -> Wire:
        values = self._graph.uniform(self._cell.cells, span=(0.3, 1))
        return self._form.weights(values, np.int16) if self._form.integer else constant(values)

    def _bias(self, x: Wire, weights: Wire, norm: Wire | None) -> Wire:
        values = self._graph.uniform(self._cell.cells)
        return self._form.bias(values, norm, divisor=1024) if norm else self._form.bias(values, x, weights)

    def _projection(self, hidden: Wire) -> list[Wire | None]:
        if not self._cell.projection:
            return [None, None]
        weights = self._form.weights(matrix(self._graph, self.size, self._cell.cells))
        bias = self._form.bias(self._graph.uniform(self.size, span=(-0.3, 0.4)), weights, hidden)
        return [weights, bias if self._cell.projection_bias else None]
