"""LSTM's two other kernels: the basic one, with all gates in one matrix, and the one with 8-bit gates (8x8_8)."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from programs.forms import Form, matrix
from programs.graph import Graph, constant, state, wire
from programs.lstm_cell import Cell, Operands
from programs.program import Steps, program, stream
from quantization import Quantization, covering, fixed

# The input of LSTM that holds the recurrent weights of the output gate.
RECURRENT_TO_OUTPUT = 8


def basic(graph: Graph, dtype: type, batch: int = 2, depth: int = 5, cells: int = 4, stateful: bool = True) -> Steps:
    """The kernel writes its results back to the previous ones, so those are state unless they are inputs."""
    values, bias = matrix(graph, 4 * cells, depth + cells), graph.uniform(4 * cells)
    activations, memory, gates, weights = {}, {}, {}, constant(values)
    if dtype == np.uint8:
        activations = {"dtype": np.uint8, "quantization": fixed(-1, np.uint8)}
        memory, gates = ({"dtype": np.int16, "quantization": Quantization.of(2**power)} for power in (-11, -12))
        weights = constant(values, np.uint8, covering(values.min(), 1.2 * values.max(), np.uint8))
        bias = constant(bias, np.int32, Quantization.of(weights.quantization.scale / 128))

    x = graph.input("x", batch, depth, span=(-1, 1), **activations)
    if stateful:
        output, cell = state(batch, cells, **activations), state(batch, cells, **memory)
    else:
        output = graph.input("output", batch, cells, span=(-1, 1), **activations)
        cell = graph.input("cell", batch, cells, **memory)
    results = [
        wire(batch, cells, **activations),
        wire(batch, cells, **memory),
        wire(batch, depth + cells, **activations),
        wire(batch, 4 * cells, **gates),
    ]
    options = {"fused_activation_function": "TANH", "kernel_type": schema.LSTMKernelType.BASIC}
    graph.emit("LSTM", [x, output, weights, bias, cell], results, options, operator_version=2)
    graph.returns(*results[: 2 if stateful else 4])
    return stream(graph) if stateful else [graph.run(), graph.run()]


def narrow_gates(graph: Graph, cells: int = 8, cell_clip: float = 0, proj_clip: float = 0) -> Steps:
    """Twelve intermediates choose this kernel, which is always CIFG, normalized and projected."""
    x = Form.INT8.input(graph, "x", 2, 5)
    operands = Operands(
        graph, Form.INT8, Cell(cells, cifg=True, projection=4, layer_norm=True, cell_exponent=-15), x, 2
    )
    inputs = [x, *operands.weights, *operands.states, *operands.norms]
    # LiteRT scales this product with a multiplier from beyond the end of an array. At zero, that cannot matter.
    inputs[RECURRENT_TO_OUTPUT].constant[:] = 0
    # For each gate: the sum, the input's product and the state's product.
    intermediates = [
        wire(0, dtype=dtype, quantization=Quantization.of(scale * gain, zero_point))
        for gain in (1, 1.1, 1.2, 1.3)
        for dtype, scale, zero_point in [(np.int16, 2**-12, 0), (np.int8, 0.02, -7), (np.int8, 0.01, -7)]
    ]
    output = wire(2, 4, dtype=np.int8, quantization=operands.quantization)
    options = Form.INT8.options("TANH", cell_clip=cell_clip, proj_clip=proj_clip)
    graph.returns(*graph.emit("LSTM", inputs, [output], options, intermediates=intermediates))
    return stream(graph)


PROGRAMS = [
    *(
        program("LSTM", basic, dtype, **settings)
        for settings in [{}, {"stateful": False}, {"batch": 1, "depth": 19, "cells": 17}]
        for dtype in [np.float32, np.uint8]
    ),
    *(program("LSTM", narrow_gates, **each) for each in [{}, {"cells": 19}, {"cell_clip": 0.3, "proj_clip": 0.16}]),
]
