import numpy as np

from rows import FLOATS, Drawn, const, given, op, row, table, x

SPECIAL = np.float32([np.nan, np.inf, -np.inf, 0, -1.5, 2.5])
NUMBERS = (*FLOATS, "int32", "int64")
ANY = ("Abs", "Asinh", "Atan", "Ceil", "Cos", "Cosh", "Erf", "Exp", "Floor", "Neg", "Sign", "Sin", "Sinh", "Tan")


def truths(*shape: int) -> Drawn:
    return x(*shape, dtype="bool")


ROWS = [
    *(op(name, x(11, span=(-4, 4))) for name in ANY),
    *(op(name, x(11, span=(-0.99, 0.99))) for name in ("Acos", "Asin", "Atanh")),
    *(op(name, x(11, span=(1, 9))) for name in ("Acosh", "Log", "Reciprocal", "Sqrt")),
    *(row(op(name, x(9, span=(-1e-7, 1e-7))), opset=29) for name in ("Expm1", "Log1p")),
    table(op("Erf", x(99, span=(-5, 5))), op("Erf", x(9, span=(-1e-4, 1e-4))), op("Erf", given(SPECIAL)), share=1e-6),
    op("Round", given(np.float32([-2.5, -1.5, -0.4, 0.5, 1.5, 2.6]))),
    op("IsNaN", given(SPECIAL)),
    table(op("IsInf", given(SPECIAL)), op("IsInf", given(SPECIAL), detect_positive=0)),
    *(row(op(name, x(2, 1, 4), x(3, 1, span=(1, 5))), types=NUMBERS) for name in ("Add", "Sub", "Mul", "Div")),
    row(op("Add", x("n", 3), const(3)), opset=[7, 14], sizes=[{"n": 1}, {"n": 4}, {"n": 0}]),
    row(op("Add", x(2), x(3)), error="invalid-model"),
    row(op("Add", x(2), x(2, dtype="float64")), error="invalid-model"),
    op("Div", given([7, -7, 7]), given([2, 2, -2], rejected=[[1, 0, 1]])),
    *(
        row(op(name, given([1, 2, 2**60 + 1]), given([2, 2, 2**60])))
        for name in ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
    ),
    *(op(name, truths(2, 1, 5), truths(3, 1)) for name in ("And", "Or", "Xor")),
    op("Not", truths(7)),
    row(op("Where", truths(2, 1, 4), x(3, 1), x(4)), types=NUMBERS),
    *(table(op(name, x(2, 3)), op(name, x(2, 3), x(3), x(2, 1)), opset=13) for name in ("Sum", "Mean", "Max", "Min")),
    op("Max", given(SPECIAL), given(SPECIAL[::-1].copy())),
    table(*(op("Pow", x(9, span=(0.1, 3)), power) for power in (1.0, 2.0, 3.0, 0.5, -1.5)), opset=[7, 15]),
    op("Pow", x(3, 1), given([0, 2, 5])),
    row(op("Pow", x(5, span=(1, 9)), np.float32(1.5)), types=["int32"]),
    op("Pow", given([3, -2]), given([4, 5])),
    table(*(op("Mod", given([7, -7, 7, -7]), given([3, 3, -3, -3]), fmod=fmod) for fmod in (0, 1))),
    row(op("Mod", x(2, 9, span=(-9, 9)), x(9, span=(1, 3)), fmod=1), types=FLOATS),
    row(op("Mod", x(9, span=(-9, 9)), -2.5), opset=28),
    *(row(op(name, x(2, 5), x(5)), types=["int8", "uint64"]) for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")),
    table(*(op(name, given(np.uint64([2**63 + 5, 9, 0]))) for name in ("Abs", "Sign"))),
    row(op("BitwiseNot", x(5)), types=["uint8", "int32", "uint64"]),
    *(
        op("BitShift", given(np.uint64([2**63 + 5, 9, 1])), given(np.uint64([1, 2, 63])), direction=direction)
        for direction in ("LEFT", "RIGHT")
    ),
]
