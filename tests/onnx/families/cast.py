import numpy as np

from rows import Op, element_type, given, op, row, x


def cast(value: object, to: str) -> Op:
    return op("Cast", value, to=element_type(to))


ROWS = [
    *(cast(x(9, span=(0, 100)), to) for to in ("float16", "bfloat16", "float64", "uint8", "int32", "int64")),
    cast(given(np.float32([-1.9, -0.0, 0.3, np.nan])), "bool"),
    cast(given([300, -200, 2**40 + 7]), "int8"),
    cast(x(5, dtype="bool"), "float16"),
    # A cast that the file asks for rounds, although operators on 16-bit floats need not.
    row(cast(cast(x(9), "float16"), "float32"), name="there and back", source=lambda a: np.float32(np.float16(a))),
    op("CastLike", x(5, span=(-9, 9)), x(1, dtype="int16")),
    row(op("BitCast", x(5), to=element_type("int32")), opset=26),
    row(cast(x(5), "float8_e4m3fn"), error="unsupported-operator"),
]
