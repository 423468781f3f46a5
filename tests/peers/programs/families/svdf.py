"""SVDF: a dense layer, then a filter over each of its results' last few values."""

import numpy as np

from programs.forms import FLOATING, Form, in_forms, matrix
from programs.graph import Graph, state, wire
from programs.peers import Micro
from programs.program import Steps, stream
from quantization import covering
from rows import Shape

FEATURE_SPAN = (-3, 3)
OUTPUT_SPAN = (-3, 3.5)


def svdf(
    graph: Graph,
    form: Form,
    shape: Shape = (2, 5),
    units: int = 4,
    rank: int = 1,
    memory: int = 3,
    bias: bool = True,
    activation: str = "NONE",
    # In the integer form, of the state and the weights over time.
    wide: type = np.int16,
) -> Steps:
    x, batch, filters = form.input(graph, "x", *shape), shape[0], units * rank
    features = form.weights(matrix(graph, filters, shape[1]))
    # The converter uses 10 of the 16 bits, which keeps the sums within int32.
    storage = (np.int16, 512) if form.integer and wide == np.int16 else ()
    time = form.weights(matrix(graph, filters, memory) / rank, *storage)
    stored = {"dtype": wide, "quantization": covering(*FEATURE_SPAN, wide)} if form.integer else {}
    past = state(batch, filters * memory, **stored)
    inputs = [x, features, time, form.bias(graph.uniform(units), time, past) if bias else None, past]
    output = wire(batch, units, dtype=form.dtype, quantization=form.covering(OUTPUT_SPAN))
    # The integer kernel insists on RELU, and then does not apply it.
    options = form.options("RELU" if form.integer else activation, rank=rank)
    graph.returns(*graph.emit("SVDF", inputs, [output], options))
    return stream(graph, memory + 2) if memory > 1 else [graph.run(), graph.run()]


SIZES = [{}, {"rank": 2}, {"bias": False}, {"memory": 1}, {"shape": (3, 19), "units": 9, "rank": 3, "memory": 10}]
ACTIVATIONS = [{"activation": name} for name in ["RELU", "RELU6", "RELU_N1_TO_1", "TANH"]]

PROGRAMS = [
    *in_forms("SVDF", svdf, [*FLOATING, Form.INT8], *SIZES),
    *in_forms("SVDF", svdf, FLOATING, *ACTIVATIONS),
    *in_forms("SVDF", svdf, [Form.HYBRID_UINT8], {}),
    # LiteRT reads an 8-bit state as if it had 16 bits.
    *(each.on(Micro) for each in in_forms("SVDF", svdf, [Form.INT8], {"wide": np.int8}, {"wide": np.int8, "rank": 2})),
]
