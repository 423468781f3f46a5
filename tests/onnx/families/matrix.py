import numpy as np

from rows import FLOATS, Row, const, given, op, row, table, x


def einsum(equation: str, *shapes: tuple[int, ...]) -> Row:
    return row(op("Einsum", *(x(*shape) for shape in shapes), equation=equation), name=equation)


ROWS = [
    row(op("MatMul", x(2, "n", 4), const(4, 5)), sizes=[{"n": 3}, {"n": 0}]),
    row(op("MatMul", x(2, 1, 3, 4), x(2, 4, 2)), types=(*FLOATS, "int32", "int64"), half_share=1e-3),
    table(op("MatMul", x(4), x(2, 4, 3)), op("MatMul", x(3, 4), x(4)), op("MatMul", x(4), x(4))),
    op("MatMul", x(2, 0), x(0, 3)),
    row(op("MatMul", x(2, 3), x(4, 2)), error="invalid-model"),
    table(
        op("Gemm", x(3, 4), const(5, 4), const(5), transB=1, beta=0.5),
        op("Gemm", x(4, 3), x(4, 3), x(3, 1), transA=1, alpha=2.0),
        op("Gemm", x(3, 4), const(4, 5), const(1, 5)),
        opset=[7, 13],
    ),
    op("Gemm", x(3, 4), x(4, 2)),
    row(op("Gemm", x(2, 3, 4), const(4, 5), const(5)), opset=29),
    row(op("GroupedMatMul", x(3, 4), const(2, 4, 5), given([[0, 1], [1, 1], [0, 0]]), const(2, 5)), opset=29),
    op("Det", x(2, 4, 4)),
    op("Det", given(np.float32([[0, 1], [1, 0]]), np.float32([[1, 2], [2, 4]]))),
    einsum("bhqd,bhkd->bhqk", (2, 2, 3, 4), (2, 2, 5, 4)),
    einsum("ij, jk, kl -> li", (2, 3), (3, 4), (4, 2)),
    einsum("...ij,...jk", (2, 3, 4), (1, 4, 2)),
    einsum("iji->j", (3, 2, 3)),
    einsum("ba", (2, 3)),
    row(op("Einsum", x(2, 3), equation="aB"), source=np.transpose),
    einsum("i,j->ij", (2,), (3,)),
    einsum("ab,cb->", (2, 3), (4, 3)),
    row(op("Einsum", x(2, 3), equation="ij->ik"), error="invalid-model"),
]
