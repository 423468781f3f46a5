"""The plain recurrent cell: one step, a sequence, and a sequence in both directions."""

from programs.forms import FLOATING, Form, in_forms, matrix
from programs.graph import Graph, Wire, constant, state, wire
from programs.program import Steps, stream
from rows import Shape


def _cell(graph: Graph, form: Form, x: Wire, batch: int, units: int) -> list[Wire]:
    weights = [form.weights(matrix(graph, units, columns)) for columns in (x.shape[-1], units)]
    return [*weights, constant(graph.uniform(units)), state(batch, units)]


def step(graph: Graph, form: Form, shape: Shape = (2, 5), units: int = 6, activation: str = "TANH") -> Steps:
    x = form.input(graph, "x", *shape)
    inputs = [x, *_cell(graph, form, x, shape[0], units)]
    graph.returns(*graph.emit("RNN", inputs, [wire(shape[0], units)], form.options(activation)))
    return stream(graph)


def sequence(
    graph: Graph,
    form: Form,
    shape: Shape = (2, 3, 5),
    units: int = 6,
    activation: str = "TANH",
    time_major: bool = False,
) -> Steps:
    x = form.input(graph, "x", *shape)
    inputs = [x, *_cell(graph, form, x, shape[time_major], units)]
    options = form.options(activation, time_major=time_major)
    graph.returns(*graph.emit("UNIDIRECTIONAL_SEQUENCE_RNN", inputs, [wire(*shape[:2], units)], options))
    return stream(graph)


def both_ways(
    graph: Graph,
    form: Form,
    shape: Shape = (2, 3, 5),
    units: int = 6,
    backward_units: int = 4,
    activation: str = "TANH",
    time_major: bool = False,
    merge_outputs: bool = False,
    # "weighted": both directions read it too. "backward": it has no weights, and is the backward direction's input.
    aux: str | None = None,
) -> Steps:
    x = form.input(graph, "x", *shape)
    extra = aux and form.input(graph, "aux", *shape)
    sizes = [units, backward_units]
    cells = [each for size in sizes for each in _cell(graph, form, x, shape[time_major], size)]
    aux_weights = [form.weights(matrix(graph, size, shape[2])) if aux == "weighted" else None for size in sizes]
    outputs = [wire(*shape[:2], size) for size in ([sum(sizes)] if merge_outputs else sizes)]
    options = form.options(activation, time_major=time_major, merge_outputs=merge_outputs)
    graph.returns(*graph.emit("BIDIRECTIONAL_SEQUENCE_RNN", [x, *cells, extra, *aux_weights], outputs, options))
    return stream(graph)


ACTIVATIONS = [{"activation": name} for name in ["RELU", "RELU6", "RELU_N1_TO_1", "NONE"]]
SEQUENCES = [
    {},
    {"time_major": True},
    {"shape": (1, 1, 1), "units": 2},
    {"shape": (1, 20, 3)},
    {"shape": (5, 2, 19), "units": 33},
    {"shape": (3, 5, 32), "units": 16, "time_major": True},
]
DIRECTIONS = [
    {"time_major": major, **settings}
    for major in [False, True]
    for settings in [
        {"merge_outputs": True},
        {"aux": "weighted"},
        {"aux": "weighted", "merge_outputs": True},
    ]
] + [{"time_major": True, "aux": "backward"}]
BOTH_WAYS = [*SEQUENCES, *DIRECTIONS, *ACTIVATIONS]
ONE_WAY, TWO_WAYS = "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN"

PROGRAMS = [
    *in_forms("RNN", step, FLOATING, {}, {"shape": (5, 19), "units": 33}, *ACTIVATIONS),
    *in_forms("RNN", step, [Form.FLOAT], {"activation": "SIGN_BIT"}),
    *in_forms("RNN", step, [Form.HYBRID_UINT8], {}),
    *in_forms(ONE_WAY, sequence, FLOATING, *SEQUENCES, *ACTIVATIONS),
    *in_forms(ONE_WAY, sequence, [Form.HYBRID_UINT8], {}),
    *in_forms(TWO_WAYS, both_ways, [Form.FLOAT], *BOTH_WAYS),
    # When time comes first, LiteRT's hybrid kernel runs the whole sequence once for each of its steps.
    *in_forms(TWO_WAYS, both_ways, FLOATING[1:], *(each for each in BOTH_WAYS if not each.get("time_major"))),
    *in_forms(TWO_WAYS, both_ways, FLOATING[1:], {"shape": (1, 3, 5), "time_major": True}),
    *in_forms(TWO_WAYS, both_ways, [Form.HYBRID_UINT8], {}),
]
