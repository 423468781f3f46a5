"""STABLEHLO_GATHER and STABLEHLO_SCATTER."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from litert import Arrays
from programs.flow import region
from programs.graph import Graph, Wire
from programs.peers import LiteRt
from programs.program import Program, Steps, program
from programs.writer import pack
from rows import Shape


@dataclass(frozen=True)
class Layout:
    """The dimension numbers, by their names for a gather."""

    name: str
    operand: Shape
    indices: Shape
    slice_sizes: Shape
    offset_dims: Shape
    collapsed_slice_dims: Shape
    start_index_map: Shape
    index_vector_dim: int

    def __str__(self) -> str:
        return self.name

    @property
    def batch(self) -> Shape:
        """The shape of a gather's result, and of a scatter's updates."""
        sizes = [size for axis, size in enumerate(self.indices) if axis != self.index_vector_dim]
        window = [size for axis, size in enumerate(self.slice_sizes) if axis not in self.collapsed_slice_dims]
        for axis, size in zip(self.offset_dims, window, strict=True):
            sizes.insert(axis, size)
        return tuple(sizes)


class WithCoordinateAxis(LiteRt):
    """LiteRT crashes if the indices leave out a last axis of size 1, so it is given a model in which they have it."""

    def __init__(self, model: bytes) -> None:
        root = schema.ModelT.InitFromPackedBuf(model)
        indices = root.subgraphs[0].tensors[root.subgraphs[0].inputs[1]]
        indices.shape = [*indices.shape, 1]
        super().__init__(pack(root))

    def run(self, inputs: Arrays, signature: str | None = None) -> Arrays:
        return super().run({**inputs, "indices": inputs["indices"][..., None]}, signature)


def _inputs(graph: Graph, layout: Layout, dtype: type, index: type) -> tuple[Wire, Wire]:
    """Some indices are out of range on either side."""
    x = graph.input("x", *layout.operand, dtype=dtype, span=(0, 9))
    return x, graph.input("indices", *layout.indices, dtype=index, span=(-2, 6))


def _runs(graph: Graph, layout: Layout, index: type) -> Steps:
    far = graph.random.choice([-(2**30), 0, 1, 2**30], layout.indices).astype(index)
    return [graph.run(), graph.run(), graph.run(indices=far)]


def gather(graph: Graph, layout: Layout, dtype: type, index: type = np.int32) -> Steps:
    names = ["slice_sizes", "offset_dims", "collapsed_slice_dims", "start_index_map", "index_vector_dim"]
    options = {name: getattr(layout, name) for name in names}
    graph.returns(graph.op("STABLEHLO_GATHER", *_inputs(graph, layout, dtype, index), shape=layout.batch, **options))
    return _runs(graph, layout, index)


def scatter(graph: Graph, layout: Layout, body: str | None, dtype: type, index: type = np.int32) -> Steps:
    operands = [*_inputs(graph, layout, dtype, index), graph.input("updates", *layout.batch, dtype=dtype, span=(0, 4))]
    options = {
        "update_window_dims": layout.offset_dims,
        "inserted_window_dims": layout.collapsed_slice_dims,
        "scatter_dims_to_operand_dims": layout.start_index_map,
        "index_vector_dim": layout.index_vector_dim,
        "update_computation_subgraph_index": region(graph, body and f"STABLEHLO_{body}", dtype),
    }
    graph.returns(graph.op("STABLEHLO_SCATTER", *operands, **options))
    return _runs(graph, layout, index)


def _program(function: Callable[..., Steps], layout: Layout, *arguments: object) -> Program:
    peer = WithCoordinateAxis if layout.index_vector_dim == len(layout.indices) else LiteRt
    return program(f"STABLEHLO_{function.__name__.upper()}", function, layout, *arguments).on(peer)


WINDOWS = Layout("windows", (5, 4, 3), (2, 3, 2), (1, 2, 2), (2, 3), (0,), (1, 0), 2)
# Of overlapping windows that come before their list's axes, StableHLO does not say which replaces which.
SHUFFLED = Layout("shuffled", (4, 3, 5, 2), (2, 2, 3), (2, 3, 1, 1), (0, 2, 3), (2,), (2, 0), 1)
LAYOUTS = [
    Layout("rows", (5, 3), (4, 1), (1, 3), (1,), (0,), (0,), 1),
    WINDOWS,
    Layout("elements", (4, 5), (6, 2), (1, 1), (), (0, 1), (0, 1), 1),
    Layout("columns", (3, 5), (4,), (3, 1), (0,), (1,), (1,), 1),
    Layout("one window", (5, 6), (2,), (3, 4), (0, 1), (), (0, 1), 0),
    Layout("scalar index", (5, 6), (), (1, 6), (0,), (0,), (0,), 0),
    Layout("coordinates first", (4, 2, 5), (2, 3), (1, 2, 1), (1,), (0, 2), (2, 0), 0),
    Layout("unindexed corner", (4, 5), (3, 1), (1, 1), (), (0, 1), (1,), 1),
    Layout("no coordinates", (3, 4), (0,), (3, 4), (0, 1), (), (), 0),
]
TYPES = [np.float64, np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.bool_]
BODIES = [None, "ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"]

PROGRAMS = [
    *(_program(scatter, each, body, np.float32) for each in LAYOUTS for body in BODIES),
    *(_program(scatter, SHUFFLED, body, np.float32) for body in BODIES[1:]),
    *(_program(scatter, WINDOWS, body, dtype, np.int64) for body in BODIES for dtype in TYPES),
    *(_program(gather, each, np.float32) for each in [*LAYOUTS, SHUFFLED]),
    *(_program(gather, WINDOWS, dtype, np.int64) for dtype in [np.float16, *TYPES]),
]
