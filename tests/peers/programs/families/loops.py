"""WHILE."""

import numpy as np

from programs.flow import branch, loop, repeat
from programs.graph import Function, Graph, Wire, constant, like, wire
from programs.program import Steps, program
from quantization import covering
from rows import SPAN

COUNTS = (3, 0, 1, 2, 6)


def counted(graph: Graph, body: Function, counts: tuple[int, ...] = COUNTS, size: int = 3) -> Steps:
    """The loop's operand is used again afterwards, so it must not be overwritten."""
    count, a, b = graph.input("count", dtype=np.int32), graph.input("a", 2, size), graph.input("b", 2, size)
    first, second = repeat(graph, count, body, a, b)
    graph.returns(first, second, graph.op("SUB", first, a))
    graph.signature = "main" if size < 0 else None
    return [graph.run(1 + 2 * index % 5, count=count) for index, count in enumerate(counts)]


def decay(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    return [graph.op("ADD", graph.op("MUL", a, 0.5), b), b]


def add_index(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    return [graph.op("ADD", a, graph.emit("CAST", [index], [wire()])[0]), graph.op("NEG", b)]


def fibonacci(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    return [b, graph.op("ADD", a, b)]


def same_twice(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    return [graph.op("SUB", graph.op("MUL", a, 1.5), b)] * 2


def to_constant(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    return [graph.op("ADD", a, b), constant(graph.uniform(2, 3))]


def dense(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    product = graph.op("FULLY_CONNECTED", a, graph.uniform(3, 3), graph.uniform(3))
    return [graph.op("TANH", graph.op("ADD", product, b)), b]


def inner_loop(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    return repeat(graph, index, decay, b, a)


def inner_branch(graph: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
    even = graph.op("EQUAL", graph.op("FLOOR_MOD", index, 2), 0)
    return branch(graph, even, add_index, fibonacci, index, a, b)


def resizing(graph: Graph, body: Function, rows: int) -> Steps:
    count, x = graph.input("count", dtype=np.int32), graph.input("x", rows, 2)
    result = repeat(graph, count, body, x, carried=[wire(-1, 2)])[0]
    graph.returns(result, graph.op("SUM", graph.op("EXP", result), 0, shape=(2,)))
    return [graph.run(count=count) for count in COUNTS]


def append(graph: Graph, index: Wire, x: Wire) -> list[Wire]:
    row = graph.op("ADD", constant([[0.5, -1.0]]), graph.emit("CAST", [index], [wire()])[0])
    return [graph.op("CONCATENATION", x, row, axis=0)]


def double(graph: Graph, index: Wire, x: Wire) -> list[Wire]:
    return [graph.op("CONCATENATION", x, graph.op("MUL", x, -0.7), axis=0)]


def drop_first(graph: Graph, index: Wire, x: Wire) -> list[Wire]:
    return [graph.op("SLICE", x, [1, 0], [-1, -1])]


def scan(graph: Graph, store: Function, length: int) -> Steps:
    """A recurrent layer as the converter writes it: each state goes into a row of a list that starts as zeros."""
    x = graph.input("x", length, 2, 3)
    shape = graph.emit("SHAPE", [x], [wire(3, dtype=np.int32)], {"out_type": "INT32"})[0]
    count = graph.op("STRIDED_SLICE", shape, [0], [1], [1], shrink_axis_mask=1, shape=())

    def body(inner: Graph, index: Wire, x: Wire, hidden: Wire, rows: Wire) -> list[Wire]:
        hidden = dense(inner, index, hidden, inner.op("GATHER", x, index, shape=(2, 3)))[0]
        return [x, hidden, store(inner, rows, index, inner.op("EXPAND_DIMS", hidden, 0, shape=(1, 2, 3)))]

    zeros = graph.emit("FILL", [shape, 0.0], [like(x)])[0]
    graph.returns(*repeat(graph, count, body, x, constant(np.zeros((2, 3), np.float32)), zeros)[1:])
    graph.signature = "main" if length < 0 else None
    return [graph.run(size) for size in ((4, 1, 9, 4) if length < 0 else (length, length))]


def _from_row(graph: Graph, row: Wire, rest: int) -> Wire:
    return graph.op("CONCATENATION", graph.op("RESHAPE", row, [1], shape=(1,)), [rest, rest], axis=0, shape=(3,))


def between_slices(graph: Graph, rows: Wire, index: Wire, row: Wire) -> Wire:
    before = graph.op("SLICE", rows, [0, 0, 0], _from_row(graph, index, -1), shape=(-1, 2, 3))
    after = graph.op("SLICE", rows, _from_row(graph, graph.op("ADD", index, 1), 0), [-1, -1, -1], shape=(-1, 2, 3))
    return graph.op("CONCATENATION", before, row, after, axis=0, shape=rows.shape)


def in_place(graph: Graph, rows: Wire, index: Wire, row: Wire) -> Wire:
    return graph.op("DYNAMIC_UPDATE_SLICE", rows, row, _from_row(graph, index, 0))


def until_small(graph: Graph, dtype: type) -> Steps:
    """The data decides how long it runs. The condition is a vector of one element."""

    def large(inner: Graph, x: Wire) -> Wire:
        return inner.op("GREATER", inner.op("REDUCE_MAX", x, 0, keep_dims=True, shape=(1,)), dtype(10))

    x = graph.input("x", 4, dtype=dtype, span=(0, 5000))
    graph.returns(*loop(graph, large, lambda inner, x: inner.op("FLOOR_DIV", x, dtype(3)), x))
    return [graph.run(), graph.run(x=[1, 2, 3, 4]), graph.run()]


def quantized(graph: Graph, dtype: type) -> Steps:
    count = graph.input("count", dtype=np.int32)
    x = graph.input("x", 5, dtype=dtype, quantization=covering(*SPAN, dtype))
    graph.returns(*repeat(graph, count, lambda inner, _, x: [inner.op("GATHER", x, [1, 2, 3, 4, 0])], x))
    return [graph.run(count=count) for count in COUNTS]


def shared_body(graph: Graph) -> Steps:
    """Two loops run the same two subgraphs."""
    count, a, b = graph.input("count", dtype=np.int32), graph.input("a", 2, 3), graph.input("b", 2, 3)
    first, second = repeat(graph, count, fibonacci, a, b)
    earlier = graph.operators[-1]
    again = graph.emit("WHILE", [1, count, second, a], [*map(like, earlier.outputs)], earlier.options)
    graph.returns(first, again[3])
    return [graph.run(count=count) for count in COUNTS]


def overrun(graph: Graph) -> Steps:
    """The fifth iteration fails, and the model is usable afterwards."""

    def body(inner: Graph, index: Wire, x: Wire, total: Wire) -> list[Wire]:
        return [x, inner.op("ADD", total, inner.op("GATHER", x, index, shape=()))]

    count, x = graph.input("count", dtype=np.int32), graph.input("x", 4)
    graph.returns(repeat(graph, count, body, x, constant(0.0))[1])
    return [graph.run(count=4), graph.run(count=5, rejected=True), graph.run(count=3)]


BODIES = [decay, fibonacci, same_twice, to_constant, dense, inner_loop, inner_branch]

PROGRAMS = [
    *(program("WHILE", counted, body) for body in BODIES),
    *(program("WHILE", counted, body, counts=(1000, 999)) for body in [add_index]),
    *(program("WHILE", counted, body, size=-1) for body in [decay, fibonacci, inner_loop]),
    *(program("WHILE", resizing, *each) for each in [(append, 1), (double, 1), (drop_first, 6)]),
    *(program("WHILE", scan, store, length=size) for store in [between_slices, in_place] for size in [5, -1, 1, 300]),
    *(program("WHILE", until_small, dtype) for dtype in [np.float32, np.int32]),
    *(program("WHILE", quantized, dtype) for dtype in [np.int8, np.uint8, np.int16]),
    program("WHILE", shared_body),
    program("WHILE", overrun),
]
