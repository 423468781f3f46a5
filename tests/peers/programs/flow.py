"""IF, WHILE and composites, with Python functions as their subgraphs."""

from collections.abc import Sequence

from flatbuffers import flexbuffers

from programs.graph import Function, Graph, Wire, constant, like, wire


def branch(graph: Graph, condition: Wire, then: Function, otherwise: Function, *arguments: Wire) -> Sequence[Wire]:
    first, second = graph.function(then, *arguments), graph.function(otherwise, *arguments)
    results = [_either(*pair) for pair in zip(first.outputs.values(), second.outputs.values(), strict=True)]
    options = {"then_subgraph_index": first.index, "else_subgraph_index": second.index}
    return graph.emit("IF", [condition, *arguments], results, options)


def loop(
    graph: Graph, condition: Function, body: Function, *initial: Wire, carried: Sequence[Wire] = ()
) -> Sequence[Wire]:
    """`carried` describes the loop's values, where their shapes do not stay the initial ones."""
    test, step = (graph.function(each, *(carried or initial)) for each in (condition, body))
    options = {"cond_subgraph_index": test.index, "body_subgraph_index": step.index}
    return graph.emit("WHILE", initial, [like(each) for each in carried or initial], options)


def repeat(graph: Graph, count: Wire, body: Function, *initial: Wire, carried: Sequence[Wire] = ()) -> Sequence[Wire]:
    """A counted loop. The body takes the index before the values, and gives a list of the values."""
    counters = [constant(0), count]

    def step(inner: Graph, index: Wire, limit: Wire, *values: Wire) -> list[Wire]:
        return [inner.op("ADD", index, 1), limit, *body(inner, index, *values)]

    def unfinished(inner: Graph, index: Wire, limit: Wire, *_: Wire) -> Wire:
        return inner.op("LESS", index, limit)

    return loop(graph, unfinished, step, *counters, *initial, carried=carried and [*counters, *carried])[2:]


def composite(graph: Graph, name: str, body: Function, *arguments: Wire, **attributes: object) -> Sequence[Wire]:
    decomposition = graph.function(body, *arguments)
    options = {
        "name": name,
        "decomposition_subgraph_index": decomposition.index,
        "composite_attributes": list(flexbuffers.Dumps(attributes)),
    }
    return graph.emit("STABLEHLO_COMPOSITE", arguments, [*map(like, decomposition.outputs.values())], options)


def region(graph: Graph, operator: str | None, dtype: type) -> int:
    """Gives the index of a new subgraph that combines two scalars. Without an operator, it returns the second."""

    def body(inner: Graph, first: Wire, second: Wire) -> Wire:
        return inner.op(operator, first, second) if operator else second

    return graph.function(body, wire(dtype=dtype), wire(dtype=dtype)).index


def _either(first: Wire, second: Wire) -> Wire:
    return like(first, tuple(a if a == b else -1 for a, b in zip(first.shape, second.shape, strict=True)))
