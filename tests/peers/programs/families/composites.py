"""STABLEHLO_COMPOSITE, whose decomposition says what it computes."""

import numpy as np

from programs.flow import composite, repeat
from programs.graph import Graph, Wire, constant
from programs.program import Steps, program


def _gated(graph: Graph, a: Wire, b: Wire) -> list[Wire]:
    gate = graph.op("LOGISTIC", a)
    return [graph.op("MUL", gate, b), gate]


def unknown_name(graph: Graph, size: int) -> Steps:
    a, b = graph.input("a", size, 3), graph.input("b", size, 3)
    product, gate = composite(graph, "example.gated", _gated, a, b, note="ignored", factor=2)
    graph.returns(graph.op("ADD", product, a), gate)
    graph.signature = "main" if size < 0 else None
    return [graph.run(rows) for rows in (2, 5, 1)]


def nested(graph: Graph) -> Steps:
    """In a loop, in another composite."""

    def body(inner: Graph, index: Wire, a: Wire, b: Wire) -> list[Wire]:
        return composite(inner, "example.gated", _gated, a, b)

    def outer(inner: Graph, count: Wire, x: Wire) -> list[Wire]:
        return repeat(inner, count, body, x, inner.op("NEG", x))

    graph.returns(*composite(graph, "example.outer", outer, graph.input("count", dtype=np.int32), graph.input("x", 4)))
    return [graph.run(count=count) for count in (2, 0, 3)]


def rms_norm(graph: Graph, epsilon: float) -> Steps:
    def body(inner: Graph, x: Wire, gain: Wire) -> Wire:
        power = inner.op("MEAN", inner.op("MUL", x, x), [2], keep_dims=True, shape=(1, 3, 1))
        return inner.op("MUL", inner.op("MUL", x, inner.op("RSQRT", inner.op("ADD", power, epsilon))), gain)

    x, gain = graph.input("x", 1, 3, 7), constant(graph.uniform(7))
    graph.returns(*composite(graph, "odml.rms_norm", body, x, gain, epsilon=epsilon))
    return [graph.run(), graph.run()]


def attention(graph: Graph, scale: float) -> Steps:
    """The operands are [batch, tokens, heads, depth], and the mask is added to the scores."""

    def body(inner: Graph, query: Wire, key: Wire, value: Wire, mask: Wire) -> Wire:
        query, key, value = (
            inner.op("TRANSPOSE", each, [0, 2, 1, 3], shape=(1, 2, each.shape[1], 4)) for each in (query, key, value)
        )
        scores = inner.op("BATCH_MATMUL", inner.op("MUL", query, scale), key, adj_y=True, shape=(1, 2, 3, 5))
        weights = inner.op("SOFTMAX", inner.op("ADD", scores, mask), beta=1)
        mixed = inner.op("BATCH_MATMUL", weights, value, shape=query.shape)
        return inner.op("TRANSPOSE", mixed, [0, 2, 1, 3], shape=(1, 3, 2, 4))

    operands = [graph.input(name, 1, tokens, 2, 4) for name, tokens in [("query", 3), ("key", 5), ("value", 5)]]
    mask = graph.input("mask", 1, 1, 3, 5)
    graph.returns(*composite(graph, "odml.scaled_dot_product_attention", body, *operands, mask, scale=scale))
    return [graph.run(), graph.run(mask=[[np.triu(np.full((3, 5), -1e9), 2)]])]


PROGRAMS = [
    *(program("STABLEHLO_COMPOSITE", unknown_name, size) for size in [2, -1]),
    program("STABLEHLO_COMPOSITE", nested),
    *(program("STABLEHLO_COMPOSITE", rms_norm, epsilon=epsilon) for epsilon in [1e-6, 0.25]),
    *(program("STABLEHLO_COMPOSITE", attention, scale=scale) for scale in [0.5, 0.2]),
]
