from collections.abc import Callable

from rows import Drawn, Given, Op, const, given, op, row, table, x

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
UNITS = 3
SMALL = (-0.7, 0.7)


def layer(
    name: str,
    steps: int | str = 4,
    lengths: Given | None = None,
    make: Callable[..., Drawn] = const,
    full: bool = True,
    **attributes: object,
) -> Op:
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    rows = GATES[name] * UNITS
    batch_first = attributes.get("layout")
    states = [x(3, directions, UNITS) if batch_first else x(directions, 3, UNITS) for _ in range(1 + (name == "LSTM"))]
    operands = [
        x(3, steps, 2) if batch_first else x(steps, 3, 2),
        make(directions, rows, 2, span=SMALL),
        make(directions, rows, UNITS, span=SMALL),
    ]
    if full:
        operands += [make(directions, 2 * rows, span=SMALL), lengths, *states]
        operands += [make(directions, 3 * UNITS, span=SMALL)] if name == "LSTM" else []
    return op(name, *operands, outputs=1 + len(states), **{"hidden_size": UNITS, **attributes})


lengths = given([4, 2, 1], [0, 4, 3], rejected=[[5, 1, 1], [-1, 1, 1]], dtype="int32")

ROWS = [
    *[
        each
        for name in GATES
        for each in (
            row(layer(name, full=False), opset=[7, 14]),
            row(layer(name, "steps", direction="bidirectional"), sizes=[{"steps": 1}, {"steps": 5}]),
            row(layer(name, make=x, direction="reverse", clip=0.4)),
            row(layer(name, lengths=lengths, direction="bidirectional")),
            row(layer(name, layout=1, direction="bidirectional"), source="reference"),
            row(layer(name), types=["float16"]),
        )
    ],
    table(
        layer("GRU", linear_before_reset=1, direction="bidirectional"),
        layer("GRU", linear_before_reset=1, full=False),
        layer("GRU", activations=["HardSigmoid", "Softsign"], activation_alpha=[0.3], activation_beta=[0.4]),
        layer("LSTM", input_forget=1),
        layer(
            "LSTM",
            direction="bidirectional",
            activations=["Sigmoid", "LeakyRelu", "ScaledTanh", "HardSigmoid", "Elu", "Affine"],
            activation_alpha=[0.1, 0.9, 0.25, 0.7, 0.5],
            activation_beta=[1.2, 0.45, 0.1],
        ),
        layer("LSTM", activations=["Sigmoid", "ThresholdedRelu", "Softplus"], activation_alpha=[0.2]),
        layer("RNN", activations=["Relu"]),
    ),
    table(
        layer("LSTM", hidden_size=4),
        layer("LSTM", activations=["Sigmoid"]),
        layer("GRU", clip=-1.0),
        op("GRU", x(2, 1, 2), const(1, 8, 2), const(1, 9, 3)),
        op("RNN", x(2, 1, 2), const(1, 3, 2), const(1, 3, 3), direction="bidirectional"),
        error="invalid-model",
    ),
    row(layer("RNN", activations=["Swish"]), error="unsupported-operator"),
]
