from math import ceil

from rows import MICROSOFT, const, given, op, row, x


def packed(*shape):
    return const(*shape, dtype="uint8")


def scales(*shape):
    return const(*shape, span=(-0.1, 0.1))


def blocks(rows, depth, bits, zeros=None, bias=None, make=const, **attributes):
    count = ceil(depth / 16)
    zero_points = {None: None, "packed": packed(9, ceil(count * bits / 8)), "floats": const(9, count, span=(0, 15))}
    operands = [make(9, count, 2 * bits, dtype="uint8"), scales(9, count), zero_points[zeros], None, bias]
    sizes = {"K": depth, "N": 9, "bits": bits, "block_size": 16, **attributes}
    return op("MatMulNBits", x(*rows, depth), *operands, domain=MICROSOFT, **sizes)


def bnb(depth, **attributes):
    return op(
        "MatMulBnb4", x(2, depth), packed(48), scales(6), domain=MICROSOFT, K=32, N=3, block_size=16, **attributes
    )


def gather(table, *parameters, **attributes):
    ids = given([[2, 0], [-1, 2]])
    return op("GatherBlockQuantized", table, ids, *parameters, domain=MICROSOFT, block_size=16, **attributes)


ROWS = [
    *(
        row(blocks([2, 3], depth, bits, zeros), name=f"fast with {bits} bits, {depth} rows and {zeros} zero points")
        for bits in (2, 4, 8)
        for depth, zeros in [(32, None), (41, "packed")]
    ),
    blocks([1], 32, 4, "floats", const(9)),
    row(blocks([2], 32, 4, make=x), name="with weights that are an input"),
    row(blocks([2], 48, 4, "packed"), types=["float16"], half_share=2e-3),
    row(blocks([2], 32, 4, K=64), error="invalid-model"),
    row(blocks([2], 32, 3), error="unsupported-operator"),
    bnb(32, quant_type=0),
    bnb(32, quant_type=1),
    row(bnb(3, quant_type=1, transB=0), error="unsupported-operator"),
    gather(const(3, 40, dtype="int4"), scales(3, 3)),
    gather(const(3, 40, dtype="uint4"), scales(3, 3), const(3, 3, dtype="uint4")),
    gather(const(20, 3, dtype="uint4"), scales(2, 3), gather_axis=1, quantize_axis=0),
    row(gather(packed(3, 24), scales(3, 3)), types=["float32", "float16"]),
    gather(packed(3, 24), scales(3, 3), packed(3, 2)),
    gather(packed(3, 32), scales(3, 2), packed(3, 2), bits=8),
    gather(packed(3, 8), scales(3, 2), bits=2),
]
