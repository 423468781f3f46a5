"""Random operators with seeds, whose streams go on from run to run."""

import numpy as np

from programs.graph import Graph, wire
from programs.program import Steps, program, stream, with_reset
from rows import Shape


def _seeds(seeds: tuple[int, int]) -> dict[str, int]:
    return dict(zip(["seed", "seed2"], seeds, strict=True))


def noise(graph: Graph, operator: str, shape: Shape = (2, 4), seeds: tuple[int, int] = (7, 11)) -> Steps:
    """The shape is a constant, which must not make the result one."""
    values = graph.emit(operator, [np.array(shape, np.int32)], [wire(*shape)], _seeds(seeds))[0]
    graph.returns(graph.op("MUL", values, graph.input("gain")))
    return stream(graph)


def of_any_shape(graph: Graph, operator: str) -> Steps:
    graph.returns(*graph.emit(operator, [graph.input("shape", 2, dtype=np.int32)], [wire(-1, -1)], _seeds((3, 4))))
    return with_reset([graph.run(shape=shape) for shape in [(2, 3), (1, 2), (0, 4), (5, 2)]])


def two_streams(graph: Graph, operator: str) -> Steps:
    """Each operator has a stream of its own, even where the seeds are equal."""
    graph.returns(*(graph.emit(operator, [[size]], [wire(size)], _seeds((5, 6)))[0] for size in (4, 10)))
    return stream(graph)


def draws(graph: Graph, dtype: type, shape: Shape = (2, 5), count: int = 6, seeds: tuple[int, int] = (7, 11)) -> Steps:
    logits = graph.input("logits", *shape, span=(-1, 1))
    graph.returns(*graph.emit("MULTINOMIAL", [logits, count], [wire(shape[0], count, dtype=dtype)], _seeds(seeds)))
    return stream(graph)


def any_number_of_draws(graph: Graph) -> Steps:
    """A logit that is not finite is never drawn."""
    operands = [graph.input("logits", 2, 4), graph.input("count", dtype=np.int32)]
    graph.returns(*graph.emit("MULTINOMIAL", operands, [wire(2, -1, dtype=np.int64)], _seeds((1, 2))))
    logits = [[-np.inf, 0, np.inf, 0.5], [1000, np.nan, 1000.5, 0]]
    return with_reset([graph.run(count=3), graph.run(count=0), graph.run(count=9, logits=logits), graph.run(count=4)])


SEEDS = [{"seeds": seeds} for seeds in [(0, 1), (1, 0), (2**40 + 3, 2**35 + 1), (-5, -6)]]
SHAPES = [{"shape": shape} for shape in [(), (1,), (2, 3), (7,), (3, 5, 9)]]

PROGRAMS = [
    *(
        each
        for name in ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"]
        for each in [
            *(program(name, noise, name, **settings) for settings in [{}, *SHAPES, *SEEDS]),
            program(name, of_any_shape, name),
            program(name, two_streams, name),
        ]
    ),
    *(program("MULTINOMIAL", draws, dtype) for dtype in [np.int32, np.int64]),
    *(
        program("MULTINOMIAL", draws, np.int64, **each)
        for each in [{"shape": (3, 40), "count": 1}, {"count": 7}, *SEEDS]
    ),
    program("MULTINOMIAL", any_number_of_draws),
]
