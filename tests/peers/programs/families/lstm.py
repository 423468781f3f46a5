"""The full LSTM kernel: one step, a sequence, and a sequence in both directions."""

from programs.forms import FLOATING, Form, in_forms
from programs.graph import Graph, wire
from programs.lstm_cell import Cell, Operands
from programs.peers import Micro
from programs.program import Steps, program, stream


def forward(
    graph: Graph,
    form: Form,
    shape: tuple[int, ...] = (2, 5),
    activation: str = "TANH",
    cell_clip: float = 0,
    proj_clip: float = 0,
    # Old models leave out the four inputs of layer normalization.
    twenty_inputs: bool = False,
    time_major: bool = False,
    **cell: object,
) -> Steps:
    x = form.input(graph, "x", *shape)
    operands = Operands(graph, form, Cell(**cell), x, shape[time_major])
    options = form.options(activation, cell_clip=cell_clip, proj_clip=proj_clip)
    if len(shape) == 3:
        options |= {"time_major": time_major, "diagonal_recurrent_tensors": "diagonal" in cell}
    output = wire(*shape[:-1], operands.size, dtype=form.dtype, quantization=operands.quantization)
    inputs = [x, *operands.weights, *operands.states, *([] if twenty_inputs else operands.norms)]
    operator = "UNIDIRECTIONAL_SEQUENCE_LSTM" if len(shape) == 3 else "LSTM"
    graph.returns(*graph.emit(operator, inputs, [output], options, intermediates=operands.intermediates))
    return stream(graph)


def sequence(graph: Graph, form: Form, shape: tuple[int, ...] = (2, 3, 5), **settings: object) -> Steps:
    return forward(graph, form, shape, **settings)


def both_ways(
    graph: Graph,
    form: Form,
    shape: tuple[int, ...] = (2, 3, 5),
    activation: str = "TANH",
    cell_clip: float = 0,
    proj_clip: float = 0,
    time_major: bool = False,
    merge_outputs: bool = False,
    # "weighted": both directions read it too. "backward": it has no weights, and is the backward direction's input.
    aux: str | None = None,
    # What differs in the backward direction.
    backward: dict[str, object] | None = None,
    **cell: object,
) -> Steps:
    x = form.input(graph, "x", *shape)
    extra = aux and form.input(graph, "aux", *shape)
    first, second = (
        Operands(graph, form, Cell(**each), x, shape[time_major]) for each in (cell, cell | (backward or {}))
    )
    aux_weights = [*first.weights_from(extra), *second.weights_from(extra)] if aux == "weighted" else [None] * 8
    inputs = [x, *first.weights, *second.weights, *first.states, *second.states, extra, *aux_weights]
    sizes = [first.size + second.size] if merge_outputs else [first.size, second.size]
    options = form.options(
        activation, cell_clip=cell_clip, proj_clip=proj_clip, time_major=time_major, merge_outputs=merge_outputs
    )
    outputs = [wire(*shape[:2], size) for size in sizes]
    graph.returns(*graph.emit("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, outputs, options))
    return stream(graph)


VARIANTS = [
    {},
    {"cifg": True},
    {"peephole": True},
    {"cifg": True, "peephole": True},
    {"projection": 4},
    {"projection": 9, "projection_bias": False},
    {"cell_clip": 0.3},
    {"projection": 4, "proj_clip": 0.2, "centred": True},
    # Without a projection, there is nothing to clip.
    {"proj_clip": 0.1},
]
NORMALIZED = [
    {"layer_norm": True},
    {"layer_norm": True, "cifg": True},
    {"layer_norm": True, "peephole": True, "projection": 6, "cell_clip": 0.8},
    {"layer_norm": True, "cifg": True, "projection": 7, "cells": 16},
    {"twenty_inputs": True},
]
ACTIVATIONS = [{"activation": name} for name in ["RELU", "RELU6", "RELU_N1_TO_1"]]
EXPONENTS = [{"cell_exponent": exponent} for exponent in (-9, -10, -12, -13, -14)]
SEQUENCES = [
    {"time_major": True},
    {"time_major": True, "cifg": True, "peephole": True, "projection": 6},
    {"shape": (1, 1, 1), "cells": 2},
    {"shape": (1, 20, 3)},
    {"shape": (5, 2, 19), "cells": 33, "projection": 17},
    {"shape": (2, 5, 32), "cells": 16, "time_major": True},
]
DIRECTIONS = [
    # With merged outputs and the batch first, LiteRT looks for any state but the first in the wrong place.
    {"merge_outputs": True, "shape": (1, 3, 5)},
    {"merge_outputs": True, "time_major": True, "backward": {"peephole": True}},
    {"merge_outputs": True, "time_major": True, "projection": 3, "backward": {"cifg": True}},
    *({"aux": aux, "time_major": major} for aux in ["weighted", "backward"] for major in [False, True]),
    {"aux": "weighted", "cifg": True, "merge_outputs": True, "time_major": True},
]
WITH_INT8 = [*FLOATING, Form.INT8]
STEP, ONE_WAY, TWO_WAYS = "LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM"

PROGRAMS = [
    *in_forms(STEP, forward, WITH_INT8, *VARIANTS, *NORMALIZED, {"shape": (5, 19), "cells": 33}),
    *in_forms(STEP, forward, [Form.FLOAT, Form.HYBRID], *ACTIVATIONS),
    # LiteRT's integer peephole takes the output's size for the cell's, so there the two are equal.
    *in_forms(STEP, forward, [*FLOATING, Form.HYBRID_UINT8], {"peephole": True, "projection": 4}),
    # The integer clip ignores the output's zero point, so this has no twin.
    program(STEP, forward, Form.INT8, projection=4, proj_clip=0.4),
    *in_forms(STEP, forward, [Form.INT8], *EXPONENTS),
    *in_forms(ONE_WAY, sequence, WITH_INT8, *VARIANTS, *NORMALIZED, *SEQUENCES),
    *in_forms(ONE_WAY, sequence, [Form.FLOAT], *ACTIVATIONS),
    *in_forms(ONE_WAY, sequence, FLOATING, {"diagonal": True}, {"diagonal": True, "cifg": True, "time_major": True}),
    *in_forms(ONE_WAY, sequence, [Form.HYBRID_UINT8], {}),
    *in_forms(ONE_WAY, sequence, [Form.INT8], *EXPONENTS),
    # LiteRT has no 16x8 LSTM, and TFLite Micro's has no variants.
    *(each.on(Micro) for each in in_forms(ONE_WAY, sequence, [Form.INT16], {}, {"cell_clip": 0.3}, *SEQUENCES[::5])),
    *in_forms(TWO_WAYS, both_ways, FLOATING, *VARIANTS, *SEQUENCES, *DIRECTIONS),
    *in_forms(TWO_WAYS, both_ways, [Form.FLOAT], *ACTIVATIONS),
    *in_forms(TWO_WAYS, both_ways, [Form.HYBRID_UINT8], {}),
]
