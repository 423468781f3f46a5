"""Variables, and CALL_ONCE, which gives them their first values."""

import numpy as np
from numpy.typing import ArrayLike

from programs.flow import branch, repeat
from programs.graph import Graph, Wire, constant, handle, like, wire
from programs.program import Steps, program, stream, with_reset
from quantization import covering
from rows import SPAN


def variable(graph: Graph, name: str, container: str = "") -> Wire:
    return graph.emit("VAR_HANDLE", [], [handle()], {"shared_name": name, "container": container})[0]


def read(graph: Graph, resource: Wire, kind: Wire) -> Wire:
    return graph.emit("READ_VARIABLE", [resource], [like(kind)])[0]


def assign(graph: Graph, resource: Wire, value: Wire | ArrayLike) -> None:
    graph.emit("ASSIGN_VARIABLE", [resource, value], [])


def increase(graph: Graph, resource: Wire, amount: Wire) -> Wire:
    total = graph.op("ADD", read(graph, resource, amount), amount)
    assign(graph, resource, total)
    return total


def initialize(*graphs: Graph, **values: Wire | ArrayLike) -> None:
    start = graphs[0].sibling()
    for name, value in values.items():
        assign(start, variable(start, name), value)
    for graph in graphs:
        graph.emit("CALL_ONCE", [], [], {"init_subgraph_index": start.index})


def previous_input(graph: Graph, dtype: type) -> Steps:
    """What was read must survive the assignment after it."""
    quantization = covering(*SPAN, dtype) if dtype in (np.int8, np.uint8, np.int16) else None
    x = graph.input("x", 2, 3, dtype=dtype, quantization=quantization)
    initialize(graph, last=Wire(x.dtype, x.shape, quantization, graph.run().inputs["x"]))
    last = variable(graph, "last")
    graph.returns(read(graph, last, x))
    assign(graph, last, x)
    return stream(graph)


def running_sum(graph: Graph) -> Steps:
    x = graph.input("x", 5)
    initialize(graph, total=graph.uniform(5), runs=0)
    increase(graph, variable(graph, "total"), x)
    graph.returns(read(graph, variable(graph, "total"), x), increase(graph, variable(graph, "runs"), constant(1)))
    return stream(graph)


def streaming_convolution(graph: Graph) -> Steps:
    x = graph.input("x", 1, 1, 1, 3)
    initialize(graph, past=np.zeros((1, 1, 2, 3), np.float32))
    past = variable(graph, "past")
    window = graph.op("CONCATENATION", read(graph, past, wire(1, 1, 2, 3)), x, axis=2, shape=(1, 1, 3, 3))
    assign(graph, past, graph.op("SLICE", window, [0, 0, 1, 0], [1, 1, 2, 3], shape=(1, 1, 2, 3)))
    filters, options = graph.uniform(4, 1, 3, 3), {"padding": "VALID", "stride_h": 1, "stride_w": 1}
    graph.returns(graph.op("CONV_2D", window, filters, graph.uniform(4), shape=(1, 1, 1, 4), **options))
    return stream(graph, 5)


def growing(graph: Graph) -> Steps:
    """LiteRT follows a variable's shape only where the file gives none for what is read."""
    x = graph.input("x", 1, 2)
    initialize(graph, rows=graph.uniform(1, 2))
    rows = variable(graph, "rows")
    [known] = graph.emit("READ_VARIABLE", [rows], [Wire(x.dtype, (), unranked=True)])
    graph.returns(graph.op("CONCATENATION", known, x, axis=0, shape=(-1, 2)))
    assign(graph, rows, graph.outputs["output0"])
    return stream(graph, 4)


def containers(graph: Graph) -> Steps:
    """One name in two containers is two variables. Nothing initializes them."""
    a, b = graph.input("a", 3), graph.input("b", 3)
    assign(graph, variable(graph, "v", "first"), a)
    assign(graph, variable(graph, "v", "second"), b)
    graph.returns(*(read(graph, variable(graph, "v", container), a) for container in ("first", "second")))
    return [graph.run(), graph.run()]


def in_a_loop(graph: Graph, passed: bool) -> Steps:
    """The body is passed the handle, or asks for it by name."""

    def body(inner: Graph, index: Wire, x: Wire, *handles: Wire) -> list[Wire]:
        increase(inner, handles[0] if passed else variable(inner, "total"), x)
        return [inner.op("MUL", x, 0.5), *handles]

    count, x = graph.input("count", dtype=np.int32), graph.input("x", 3)
    initialize(graph, total=graph.uniform(3))
    total = variable(graph, "total")
    before = read(graph, total, x)
    repeat(graph, count, body, x, *[total] * passed)
    graph.returns(before, read(graph, total, x))
    return with_reset([graph.run(count=count) for count in (2, 0, 3)])


def in_a_branch(graph: Graph) -> Steps:
    """Each branch changes one of two variables, and nothing uses its result."""
    flag, x = graph.input("flag", dtype=np.bool_), graph.input("x", 3)
    initialize(graph, a=graph.uniform(3), b=graph.uniform(3))
    a, b = variable(graph, "a"), variable(graph, "b")
    branch(graph, flag, lambda g, a, b, x: increase(g, a, x), lambda g, a, b, x: increase(g, b, x), a, b, x)
    graph.returns(read(graph, a, x), read(graph, b, x))
    return with_reset([graph.run(flag=flag) for flag in (True, False, True, True)])


def among_signatures(graph: Graph, first: str) -> Steps:
    """Whichever signature runs first initializes the variable, and no other does so again."""
    graph.signature, getter, setter = "add", graph.sibling("get"), graph.sibling("set")
    initialize(graph, getter, setter, total=graph.uniform(3))
    graph.returns(increase(graph, variable(graph, "total"), graph.input("amount", 3)))
    getter.returns(getter.op("MUL", read(getter, variable(getter, "total"), wire(3)), getter.input("gain")))
    setter.returns(read(setter, variable(setter, "total"), wire(3)))
    assign(setter, variable(setter, "total"), setter.input("value", 3))
    opening = next(each for each in graph.model if each.signature == first)
    return with_reset([each.run() for each in (opening, graph, getter, graph, setter, getter, graph)])


TYPES = [np.float32, np.int8, np.uint8, np.int16, np.int32, np.int64, np.bool_, np.float64]

PROGRAMS = [
    *(program("READ_VARIABLE", previous_input, dtype) for dtype in TYPES),
    *(program("ASSIGN_VARIABLE", each) for each in [running_sum, streaming_convolution, growing]),
    *(program("VAR_HANDLE", each) for each in [containers, in_a_branch]),
    *(program("VAR_HANDLE", in_a_loop, passed) for passed in [True, False]),
    *(program("CALL_ONCE", among_signatures, first=first) for first in ["get", "add", "set"]),
]
