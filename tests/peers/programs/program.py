"""A program is a function that fills in a graph and returns the steps to run on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from case_file import Reset
from programs.graph import Graph, Run
from programs.peers import LiteRt, Peer

Steps = Sequence[Run | Reset]
# The settings that earn a place in the committed fixture.
MAJOR_SETTINGS = {
    *["aux", "cifg", "layer_norm", "merge_outputs", "peephole", "projection", "rank", "time_major"],
    *["counts", "dilations", "max_classes_per_detection", "size", "sparse", "strides"],
}


@dataclass(frozen=True)
class Program:
    operator: str
    function: Callable[..., Steps]
    # The function's arguments after the graph.
    arguments: Sequence[object]
    settings: Mapping[str, object]
    peer: type[Peer] = LiteRt
    # The same program in float, whose answers a quantized one's must resemble.
    twin: "Program | None" = None

    @property
    def name(self) -> str:
        """Seeds the program's values, so that adding a program changes no other."""
        words = [*map(_describe, self.arguments), *(f"{k}={_describe(v)}" for k, v in self.settings.items())]
        return f"{self.operator} {self.function.__name__}({', '.join(words)})"

    def on(self, peer: type[Peer]) -> "Program":
        return replace(self, peer=peer)


def program(operator: str, function: Callable[..., Steps], *arguments: object, **settings: object) -> Program:
    return Program(operator, function, arguments, settings)


def with_reset(runs: Sequence[Run]) -> Steps:
    """After the reset the runs come in another order, so that remembered outputs would not pass."""
    return [*runs, Reset(), *runs[:0:-1]]


def stream(graph: Graph, count: int = 3) -> Steps:
    return with_reset([graph.run() for _ in range(count)])


def compact(programs: Sequence[Program]) -> list[Program]:
    """Keeps the first program of its family to have each operator and function, argument and major setting."""
    seen: set[object] = set()
    kept = []
    for each in programs:
        traits = [(each.operator, each.function), *each.arguments, *(each.settings.keys() & MAJOR_SETTINGS)]
        features = {(each.function.__module__, trait) for trait in traits}
        if not features <= seen:
            seen |= features
            kept.append(each)
    return kept


def _describe(value: object) -> str:
    return value.name.lower() if isinstance(value, Enum) else getattr(value, "__name__", str(value))
