"""IF."""

import numpy as np

from programs.flow import branch
from programs.graph import Function, Graph, Wire, constant, like, wire
from programs.program import Steps, program
from quantization import covering
from rows import SPAN, Shape


def choose(graph: Graph, then: Function, otherwise: Function, flag: Shape = (), size: int = 3) -> Steps:
    condition = graph.input("flag", *flag, dtype=np.bool_)
    graph.returns(*branch(graph, condition, then, otherwise, graph.input("a", 2, size), graph.input("b", 2, size)))
    graph.signature = "main" if size < 0 else None
    runs = [(True, 3), (False, 3), (False, 5), (True, 1), (True, 5)]
    return [graph.run(columns, flag=np.full(flag, taken)) for taken, columns in runs]


def add(graph: Graph, a: Wire, b: Wire) -> Wire:
    return graph.op("ADD", a, b)


def multiply(graph: Graph, a: Wire, b: Wire) -> Wire:
    return graph.op("MUL", a, b)


def join(graph: Graph, a: Wire, b: Wire) -> Wire:
    return graph.op("CONCATENATION", a, b, axis=0, shape=(4, a.shape[1]))


def second(graph: Graph, a: Wire, b: Wire) -> Wire:
    return b


def fixed(graph: Graph, a: Wire, b: Wire) -> Wire:
    return constant(graph.uniform(*a.shape))


def dense(graph: Graph, a: Wire, b: Wire) -> Wire:
    return graph.op("FULLY_CONNECTED", a, graph.uniform(3, 3), graph.uniform(3))


def swapped(graph: Graph, a: Wire, b: Wire) -> list[Wire]:
    return [b, a]


def sum_and_product(graph: Graph, a: Wire, b: Wire) -> list[Wire]:
    return [add(graph, a, b), multiply(graph, a, b)]


def nested(graph: Graph, a: Wire, b: Wire) -> Wire:
    larger = graph.op("GREATER", *(graph.op("SUM", each, [0, 1], shape=()) for each in (a, b)))
    return branch(graph, larger, multiply, second, a, b)[0]


def amid_operators(graph: Graph, known: bool | None = None) -> Steps:
    """The branch's operand is used again afterwards. `known` makes the condition a constant."""
    x = graph.op("TANH", graph.input("x", 2, 3))
    condition = graph.op("LESS", graph.input("level"), 0.0) if known is None else constant(known)
    graph.returns(graph.op("SUB", branch(graph, condition, multiply, dense, x, x)[0], x))
    return [graph.run(level=level) for level in (-1, 1, -2)]


def without_operands(graph: Graph) -> Steps:
    flag = graph.input("flag", dtype=np.bool_)
    graph.returns(*branch(graph, flag, lambda _: constant([1, 2]), lambda _: constant([3, 4])))
    return [graph.run(flag=flag) for flag in (True, False, True)]


def of_type(graph: Graph, dtype: type) -> Steps:
    stored = {"dtype": dtype, "quantization": covering(*SPAN, dtype) if dtype in (np.int8, np.int16) else None}
    flag, x = graph.input("flag", dtype=np.bool_), graph.input("x", 2, 3, **stored)
    turn = [
        lambda inner, x: inner.op("TRANSPOSE", x, [1, 0], shape=(3, 2)),
        lambda inner, x: inner.op("RESHAPE", x, [3, 2], shape=(3, 2)),
    ]
    graph.returns(*branch(graph, flag, *turn, x))
    return [graph.run(flag=flag) for flag in (True, False)]


def guarded(graph: Graph) -> Steps:
    """Only the branch that is taken may fail, and the model is usable afterwards."""
    flag, x, index = graph.input("flag", dtype=np.bool_), graph.input("x", 4), graph.input("index", 1, dtype=np.int32)
    pick = [
        lambda inner, x, index: inner.emit("GATHER", [x, index], [like(x, (1,))]),
        lambda inner, x, index: inner.emit("CAST", [index], [wire(1)]),
    ]
    graph.returns(*branch(graph, flag, *pick, x, index))
    return [
        graph.run(flag=False, index=[9]),
        graph.run(flag=True, index=[9], rejected=True),
        graph.run(flag=True, index=[2]),
    ]


PAIRS = [(add, multiply), (add, join), (second, dense), (fixed, add), (swapped, sum_and_product), (nested, join)]

PROGRAMS = [
    *(program("IF", choose, *pair) for pair in PAIRS),
    program("IF", choose, add, multiply, flag=(1,)),
    *(program("IF", choose, *pair, size=-1) for pair in [(add, join), (swapped, sum_and_product), (nested, add)]),
    program("IF", amid_operators),
    *(program("IF", amid_operators, known=known) for known in [True, False]),
    program("IF", without_operands),
    *(program("IF", of_type, dtype) for dtype in [np.int8, np.int16, np.int64, np.bool_]),
    program("IF", guarded),
]
