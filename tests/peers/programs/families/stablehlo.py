"""StableHLO's element-wise operators, padding, sliding windows, random bits and numbered branches."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from programs.flow import region
from programs.graph import Graph, Wire, like, wire
from programs.program import Steps, program
from rows import Shape

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
NUMBERS = [np.float32, np.float64, *INTEGERS]


def _bits(graph: Graph, dtype: type, *shape: int) -> np.ndarray:
    """Integers of the whole range."""
    return graph.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def combine(graph: Graph, name: str, dtype: type) -> Steps:
    x, y = (graph.input(each, 3, 7, dtype=dtype, span=(-90, 90)) for each in "xy")
    graph.returns(graph.op(f"STABLEHLO_{name}", x, y))
    # Neither LiteRT nor TOSA says what an overflow of a wide, signed type gives.
    if dtype not in INTEGERS or (name in ("ADD", "MULTIPLY") and dtype in (np.int32, np.int64)):
        return [graph.run()]
    return [graph.run(x=_bits(graph, dtype, 3, 7), y=_bits(graph, dtype, 3, 7))]


def shift(graph: Graph, dtype: type) -> Steps:
    width = np.iinfo(dtype).bits
    graph.returns(graph.op("STABLEHLO_SHIFT_LEFT", *(graph.input(each, width, dtype=dtype) for each in "xy")))
    return [graph.run(x=_bits(graph, dtype, width), y=np.arange(width))]


def _spread(shape: Shape, dilations: Shape, low: Shape, high: Shape) -> np.ndarray:
    return np.maximum(0, (np.array(shape) - 1) * dilations + 1) + low + high


def pad(
    graph: Graph,
    dtype: type,
    shape: Shape = (3, 4),
    low: Shape = (1, -2),
    high: Shape = (-1, 2),
    interior: Shape = (1, 2),
    live_value: bool = False,
) -> Steps:
    x = graph.input("x", *shape, dtype=dtype, span=(0, 50))
    value = graph.input("value", dtype=dtype, span=(1, 9)) if live_value else dtype(7)
    sizes = tuple(_spread(shape, np.add(interior, 1), low, high).tolist())
    options = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": interior}
    graph.returns(graph.op("STABLEHLO_PAD", x, value, shape=sizes, **options))
    return [graph.run(), graph.run()]


def reduce(
    graph: Graph,
    body: str,
    dtype: type,
    shape: Shape = (4, 7),
    window: Shape = (2, 2),
    padding: Shape = (),
    live_initial: bool = False,
    **steps: Shape,
) -> Steps:
    """`steps` are the strides and dilations, by their names in the schema. Those that are not given are left out."""
    x = graph.input("x", *shape, dtype=dtype, span=(0, 8) if dtype == np.uint8 else (-4, 5))
    # It is not neutral, so that the taps in the padding count.
    initial = graph.input("initial", dtype=dtype) if live_initial else dtype(0 if body.endswith("OR") else 2)
    strides, spread, dilations = (
        steps.get(each, 1) for each in ["window_strides", "base_dilations", "window_dilations"]
    )
    padded = _spread(shape, spread, padding[::2] or 0, padding[1::2] or 0)
    sizes = np.maximum(0, (padded - (np.array(window) - 1) * dilations - 1) // strides + 1)
    options = {
        "window_dimensions": window,
        "padding": padding or None,
        "body_subgraph_index": region(graph, body, dtype),
    }
    graph.returns(graph.op("STABLEHLO_REDUCE_WINDOW", x, initial, shape=tuple(sizes.tolist()), **options, **steps))
    return [graph.run(), graph.run()]


def random_bits(graph: Graph, algorithm: str, dtype: type, size: int = 2) -> Steps:
    state = graph.input("state", size, dtype=np.uint64)
    options = {"algorithm": getattr(schema.RngAlgorithm, algorithm)}
    graph.returns(*graph.emit("STABLEHLO_RNG_BIT_GENERATOR", [state], [like(state), wire(3, 5, dtype=dtype)], options))
    # In the second run, the counter carries into its high half.
    return [graph.run(state=_bits(graph, np.uint64, size)), graph.run(state=[5, 2**32 - 2, 9][:size])]


def numbered(graph: Graph, constant_index: int | None = None) -> Steps:
    index = graph.input("index", dtype=np.int32) if constant_index is None else constant_index
    x, y = graph.input("x", 2, 3), graph.input("y", 2, 3)

    def branch(name: str) -> int:
        def body(inner: Graph, first: Wire, second: Wire) -> Wire:
            return inner.op(name, first, second)

        return graph.function(body, x, y).index

    options = {"branch_subgraph_indices": [branch(name) for name in ["ADD", "MUL", "SUB"]]}
    graph.returns(*graph.emit("STABLEHLO_CASE", [index, x, y], [like(x)], options))
    return [graph.run(index=each) for each in [1, 0, 2, 3, -1]]


PADDINGS = [
    {"low": (0, 0), "high": (0, 1), "interior": (0, 1)},
    {"low": (-1, -2), "high": (-2, -3)},
    {"low": (2, 1), "high": (1, 0), "interior": (0, 0)},
    {"shape": (2, 1, 3, 2), "low": (0, 1, -1, 0), "high": (1, 1, 2, 0), "interior": (0, 3, 1, 1)},
    {"live_value": True},
]
WINDOWS = [
    {"padding": (1, 0, 1, 2), "window_strides": (1, 2)},
    {"padding": (-1, 1, 2, -2), "base_dilations": (2, 3), "window_dilations": (3, 2), "window_strides": (2, 3)},
    {"shape": (1, 2, 4, 5, 4), "window": (1, 1, 2, 3, 2), "window_strides": (1, 1, 2, 2, 2)},
    {"shape": (9,), "window": (9,), "padding": (8, 0)},
    {"padding": (1, 1, 0, 1), "live_initial": True},
]
BODIES = ["STABLEHLO_ADD", "MUL", "STABLEHLO_MINIMUM", "MAXIMUM"]

PROGRAMS = [
    *(
        program(f"STABLEHLO_{name}", combine, name, dtype)
        for name in ["ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"]
        for dtype in [*NUMBERS, np.float16, np.bool_]
    ),
    *(program("STABLEHLO_AND", combine, "AND", dtype) for dtype in [*INTEGERS, np.bool_]),
    *(program("STABLEHLO_SHIFT_LEFT", shift, dtype) for dtype in [np.int8, np.int16, np.int32]),
    *(program("STABLEHLO_PAD", pad, dtype) for dtype in [np.float32, np.int8, np.int32, np.int64, np.bool_]),
    *(program("STABLEHLO_PAD", pad, np.float32, **each) for each in PADDINGS),
    *(program("STABLEHLO_REDUCE_WINDOW", reduce, body, np.float32, **each) for each in WINDOWS for body in BODIES),
    *(
        program("STABLEHLO_REDUCE_WINDOW", reduce, body, dtype, **WINDOWS[0])
        for body in ["ADD", "STABLEHLO_MULTIPLY", "MINIMUM", "STABLEHLO_MAXIMUM"]
        for dtype in [np.float64, np.int8, np.uint8, np.int16, np.int32, np.int64]
    ),
    *(
        program("STABLEHLO_REDUCE_WINDOW", reduce, body, np.bool_, **WINDOWS[0])
        for body in ["LOGICAL_AND", "LOGICAL_OR", "STABLEHLO_AND"]
    ),
    *(
        program("STABLEHLO_RNG_BIT_GENERATOR", random_bits, algorithm, dtype)
        for algorithm in ["DEFAULT", "PHILOX", "THREEFRY"]
        for dtype in [np.uint32, np.int32, np.uint64, np.int64]
    ),
    program("STABLEHLO_RNG_BIT_GENERATOR", random_bits, "PHILOX", np.uint32, size=3),
    *(program("STABLEHLO_CASE", numbered, constant_index=each) for each in [None, 1]),
]
