"""What exporters spell out, and the passes turn into better nodes. Each near miss must keep its own meaning."""

import numpy as np

from rows import Op, given, op, row, x


def gelu(root: float = 2**0.5, half: float = 0.5, halves_first: bool = False) -> Op:
    a = x(19, span=(-5, 5))
    gate = op("Add", op("Erf", op("Div", a, root)), 1.0)
    return op("Mul", op("Mul", a, half), gate) if halves_first else op("Mul", op("Mul", a, gate), half)


def gelu_tanh(cubic: float = 0.044715, factored: bool = False) -> Op:
    a = x(19, span=(-5, 5))
    slope = (2 / np.pi) ** 0.5
    if factored:
        inner = op("Mul", op("Mul", a, slope), op("Add", 1.0, op("Mul", op("Mul", a, cubic), a)))
    else:
        inner = op("Mul", op("Add", a, op("Mul", op("Pow", a, 3.0), cubic)), slope)
    return op("Mul", op("Mul", a, 0.5), op("Add", op("Tanh", inner), 1.0))


def hard_swish(top: float = 6.0) -> Op:
    a = x(19, span=(-5, 5))
    return op("Div", op("Mul", a, op("Clip", op("Add", a, 3.0), 0.0, top)), 6.0)


def gated(alpha: float) -> Op:
    a = x(19, span=(-5, 5))
    return op("Mul", op("HardSigmoid", a, alpha=alpha), a)


def log_sum_exp(a: object) -> Op:
    return op("Log", op("ReduceSum", op("Exp", op("Sub", a, op("ReduceMax", a, [1]))), [1]))


ROWS = [
    *(row(y, name=f"GELU {i}") for i, y in enumerate([gelu(), gelu(halves_first=True), gelu(1.41), gelu(half=0.6)])),
    *(row(y, name=f"GELU by tanh {i}") for i, y in enumerate([gelu_tanh(), gelu_tanh(factored=True), gelu_tanh(0.05)])),
    *(row(y, name=f"hard swish {i}") for i, y in enumerate([hard_swish(), hard_swish(5.0), gated(1 / 6), gated(0.2)])),
    row(log_sum_exp(given(np.float32([[3, 3, -9], [0, -np.inf, 1]]))), name="log-sum-exp"),
]
