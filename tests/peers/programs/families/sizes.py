"""Inputs with sizes of -1, and models of several signatures."""

import numpy as np

from case_file import Reset
from programs.forms import Form
from programs.graph import Graph, Wire, constant, wire
from programs.lstm_cell import Cell, Operands
from programs.program import Steps, program


def _shape(graph: Graph, x: Wire) -> Wire:
    return graph.emit("SHAPE", [x], [wire(len(x.shape), dtype=np.int32)], {"out_type": "INT32"})[0]


def _size(graph: Graph, x: Wire, axis: int) -> Wire:
    return graph.op("STRIDED_SLICE", _shape(graph, x), [axis], [axis + 1], [1], shrink_axis_mask=1, shape=())


def any_batch(graph: Graph) -> Steps:
    """Keras flattens by computing a shape."""
    graph.signature, x = "main", graph.input("x", -1, 2, 3)
    shape = graph.op("PACK", _size(graph, x, 0), 6, values_count=2, shape=(2,))
    flat = graph.op("RESHAPE", x, shape, shape=(-1, 6))
    logits = graph.op("FULLY_CONNECTED", flat, graph.uniform(4, 6), graph.uniform(4), shape=(-1, 4))
    graph.returns(graph.op("SOFTMAX", logits, beta=1))
    return [graph.run(batch) for batch in (1, 5, 2, 17, 5, 1)]


def any_image(graph: Graph) -> Steps:
    """The padding depends on the size, and the resize goes back to the input's."""
    graph.signature, x = "main", graph.input("x", -1, -1, -1, 2)
    options = {"padding": "SAME", "stride_h": 2, "stride_w": 2, "shape": (-1, -1, -1, 3)}
    features = graph.op("CONV_2D", x, graph.uniform(3, 3, 3, 2), graph.uniform(3), **options)
    pooled = graph.op("MAX_POOL_2D", features, filter_height=2, filter_width=2, **options)
    size = graph.op("SLICE", _shape(graph, x), [1], [2], shape=(2,))
    resized = graph.op("RESIZE_BILINEAR", pooled, size, half_pixel_centers=True)
    graph.returns(resized, graph.op("MEAN", features, [1, 2], shape=(-1, 3)))
    return [graph.run(*sizes) for sizes in [(1, 5, 6), (2, 4, 3), (1, 1, 1), (1, 6, 5), (1, 5, 6)]]


def any_length(graph: Graph) -> Steps:
    """Attention over tokens, with the positions counted at run time."""
    graph.signature, tokens = "main", graph.input("tokens", 1, -1, dtype=np.int32, span=(0, 10))
    positions = graph.emit("RANGE", [0, _size(graph, tokens, 1), 1], [wire(-1, dtype=np.int32)])[0]
    words = graph.op("GATHER", constant(graph.uniform(10, 4)), tokens, shape=(1, -1, 4))
    x = graph.op("ADD", words, graph.op("GATHER", constant(graph.uniform(12, 4)), positions, shape=(-1, 4)))
    weights = graph.op("SOFTMAX", graph.op("BATCH_MATMUL", x, x, adj_y=True, shape=(1, -1, -1)), beta=0.5)
    graph.returns(graph.op("BATCH_MATMUL", weights, x, shape=x.shape))
    return [graph.run(3), graph.run(12), graph.run(13, rejected=True), graph.run(1), graph.run(3)]


def broadcast(graph: Graph) -> Steps:
    """Which operand is repeated changes from run to run."""
    graph.signature = "main"
    graph.returns(graph.op("SUB", graph.input("a", -1, -1), graph.input("b", -1, -1)))
    shapes = [((2, 3), (2, 3)), ((1, 3), (2, 1)), ((4, 2), (1, 1)), ((0, 2), (1, 2)), ((1, 1), (3, 3))]
    return [graph.run(a=graph.uniform(*a), b=graph.uniform(*b)) for a, b in shapes]


def by_value(graph: Graph) -> Steps:
    """The input's shape is fixed, and its values decide the shapes after WHERE."""
    x = graph.input("x", 6)
    where = graph.emit("WHERE", [graph.op("GREATER", x, 0.0)], [wire(-1, 1, dtype=np.int64)])[0]
    positive = graph.op("GATHER_ND", x, where, shape=(-1,))
    graph.returns(graph.op("SQRT", positive), graph.op("SUM", positive, 0, shape=()))
    return [graph.run(), graph.run(x=[-1] * 6), graph.run(x=range(1, 7)), graph.run()]


def any_duration(graph: Graph) -> Steps:
    """LiteRT clears the state when an input's size changes, so each change comes after a reset."""
    graph.signature, x = "main", graph.input("x", 1, -1, 3)
    cell = Operands(graph, Form.FLOAT, Cell(4), x, 1)
    inputs = [x, *cell.weights, *cell.states, *cell.norms]
    graph.returns(*graph.emit("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [wire(1, -1, 4)], Form.FLOAT.options("TANH")))
    return [graph.run(3), graph.run(3), Reset(), graph.run(3), Reset(), graph.run(7), graph.run(7)]


def signatures(graph: Graph, batch: int) -> Steps:
    """They use the same names for tensors of different shapes."""
    graph.signature, decoder, counter = "encode", graph.sibling("decode"), graph.sibling("count")
    for each, (rows, columns) in [(graph, (2, 5)), (decoder, (5, 2))]:
        x = each.input("x", batch, columns)
        each.returns(each.op("FULLY_CONNECTED", x, each.uniform(rows, columns), None, shape=(batch, rows)))
    x = counter.input("x", batch, dtype=np.int32, span=(0, 50))
    counter.returns(counter.op("CUMSUM", x, 0), counter.emit("CAST", [x], [wire(*x.shape)])[0])
    order = [(decoder, 2), (graph, 3), (counter, 4), (graph, 1), (decoder, 2), (decoder, 5)]
    return [each.run(size) for each, size in order]


PROGRAMS = [
    *(program("sizes", each) for each in [any_batch, any_image, any_length, broadcast, by_value, any_duration]),
    *(program("signatures", signatures, batch) for batch in [2, -1]),
]
