"""REDUCE_WINDOW."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from programs.graph import Graph
from programs.program import Steps, program
from rows import Shape, int64

# Not neutral, so that a kernel which ignores the initial value fails.
INITIAL = {"ADD": 3, "MUL": 2, "MINIMUM": 3, "MAXIMUM": 1, "ALL": True, "ANY": False}


def reduce(
    graph: Graph,
    function: str,
    dtype: type,
    shape: Shape = (4, 7),
    window: Shape = (1, 2),
    strides: Shape | int = 1,
    dilations: Shape | int = 1,
    live_initial: bool = False,
) -> Steps:
    geometry = [int64(np.broadcast_to(each, len(shape))) for each in (window, strides, dilations)]
    sizes = np.maximum(0, (shape - (geometry[0] - 1) * geometry[2] - 1) // geometry[1] + 1)
    x = graph.input("x", *shape, dtype=dtype, span=(0, 8) if dtype == np.uint8 else (-4, 5))
    initial = graph.input("initial", dtype=dtype) if live_initial else dtype(INITIAL[function])
    code = getattr(schema.ReduceWindowFunction, function)
    graph.returns(graph.op("REDUCE_WINDOW", x, initial, *geometry, shape=tuple(sizes.tolist()), reduce_function=code))
    return [graph.run(), graph.run()]


NUMBERS = [np.float32, np.float64, np.int8, np.uint8, np.int16, np.int32, np.int64]
GEOMETRIES = [
    {"window": (2, 3), "strides": (1, 2)},
    {"window": (2, 3), "dilations": (3, 2)},
    {"window": (4, 7)},
    {"window": (5, 2)},
    {"shape": (11,), "window": (3,), "strides": 3, "dilations": 2},
    {"shape": (2, 5, 6, 3), "window": (1, 2, 2, 1), "strides": (1, 2, 2, 1)},
    {"shape": (2, 3, 1, 2, 3, 2), "window": (2, 2, 1, 1, 2, 1)},
    {"live_initial": True},
]

PROGRAMS = [
    *(program("REDUCE_WINDOW", reduce, name, dtype) for name in list(INITIAL)[:4] for dtype in NUMBERS),
    *(program("REDUCE_WINDOW", reduce, name, np.bool_) for name in ["ALL", "ANY"]),
    *(program("REDUCE_WINDOW", reduce, name, np.float32, **each) for name in ["ADD", "MAXIMUM"] for each in GEOMETRIES),
]
