import numpy as np

from rows import MICROSOFT, const, given, model, op, row, x


def contrib(op_type, *operands, **attributes):
    return op(op_type, *operands, domain=MICROSOFT, **attributes)


def int32(*values, rejected=()):
    return given(*values, dtype="int32", rejected=rejected)


def projected(*rest, width=24, **attributes):
    weights = const(5, width, span=(-0.5, 0.5))
    return contrib("Attention", x(2, 3, 5), weights, const(width), *rest, num_heads=2, **attributes)


def multi(*rest, **attributes):
    return contrib("MultiHeadAttention", x(2, 3, 8), x(2, 3, 8), x(2, 3, 8), *rest, num_heads=2, **attributes)


def grouped(length, stored, counts, total, *rest, packed=False, rejected=(), **attributes):
    """Four heads share two. `counts` has the tokens of each sequence, with the new ones."""
    batch = len(counts)
    new = [x(batch, length, 128), None, None] if packed else [x(batch, length, size) for size in (64, 32, 32)]
    past = [None if stored is None else x(batch, 2, stored, 16) for _ in range(2)]
    lengths = int32(np.array(counts) - 1, rejected=rejected)
    named = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3, **attributes}
    return contrib("GroupQueryAttention", *new, *past, lengths, np.int32(total), *rest, **named)


TABLES = [const(9, 8), const(9, 8)]
NARROW = [const(9, 2), const(9, 2)]

ROWS = [
    projected(),
    projected(int32([2, 3], [0, 1]), scale=0.3),
    projected(int32([3, 2, 1, 0]), mask_filter_value=-2.0),
    projected(int32([[1, 0, 1], [0, 0, 0]]), None, x(1, 2, 3, 3), mask_filter_value=-3.0),
    projected(x(2, 3, 3, dtype="int32", span=(0, 1)), width=20, qkv_hidden_sizes=[8, 8, 4], mask_filter_value=-3.0),
    projected(int32([[0, 0, 1, 1, 1], [1, 1, 1, 1, 1]]), x(2, 2, 2, 2, 4), unidirectional=1, outputs=2),
    projected(int32([[0, 0, 1], [1, 1, 1]]), unidirectional=1, mask_filter_value=-3.0),
    row(projected(do_rotary=1), error="unsupported-operator"),
    row(
        contrib(
            "QAttention",
            x(2, 3, 5, dtype="uint8"),
            const(5, 24, dtype="int8"),
            const(24),
            given(0.01),
            const(24, span=(0.004, 0.008)),
            int32([2, 3]),
            x(dtype="uint8"),
            np.zeros(24, np.int8),
            num_heads=2,
        ),
        name="fast with a mask",
    ),
    multi(const(24), int32([2, 3])),
    multi(None, int32([[1, 1, 0], [0, 1, 1]]), x(2, 1, 3, 3), scale=0.2),
    multi(const(24), None, None, x(2, 2, 4, 4), x(2, 2, 4, 4), unidirectional=1, outputs=3),
    row(
        model(
            """<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1]>
            scores (float[1,3,8] q, float[1,3,8] k, int32[1] end, float[1,2,3,3] bias)
            => (float[1,3,8] y, float[1,2,3,4] keys, float[1,2,3,4] values, float[1,2,3,3] qk) {
              y, keys, values, qk =
                com.microsoft.MultiHeadAttention<num_heads = 2, mask_filter_value = -3.0>(q, k, k, "", end, bias)
            }""",
            q=x(1, 3, 8),
            k=x(1, 3, 8),
            end=int32([2]),
            bias=x(1, 2, 3, 3),
        )
    ),
    contrib("MultiHeadAttention", x(2, 3, 8), x(2, 5, 8), x(2, 5, 6), const(22), num_heads=2),
    row(
        contrib("MultiHeadAttention", x(2, 3, 8), x(2, 5, 8), x(2, 5, 8), num_heads=2, unidirectional=1),
        error="invalid-model",
    ),
    contrib("MultiHeadAttention", x(2, 3, 8), x(2, 2, 5, 4), x(2, 2, 5, 4), const(24), num_heads=2),
    row(multi(None, None, None, None, None, np.int32(0)), error="unsupported-operator"),
    contrib("RotaryEmbedding", x(2, 3, 32), x(2, 3, dtype="int64", span=(0, 8)), *TABLES),
    contrib("RotaryEmbedding", x(2, 2, 3, 16), given([4], [0], rejected=[[7]]), *TABLES, interleaved=1, scale=2.0),
    contrib("RotaryEmbedding", x(2, 3, 16), given([1]), *NARROW, num_heads=2, rotary_embedding_dim=4),
    row(grouped(3, None, [3], 3), name="of a prompt"),
    row(grouped(3, 0, [3, 2], 3, *TABLES, do_rotary=1), name="of padded prompts"),
    row(grouped(2, 4, [2], 2, packed=True, scale=0.1), name="of a prompt in a longer cache"),
    row(grouped(1, 2, [3], 3, *TABLES, do_rotary=1), name="fast for a token"),
    row(grouped(1, 2, [3], 3), name="for a token", types=["float16"], half_share=2e-3),
    row(grouped(1, 3, [2, 4], 4, rejected=[[1, 4], [-1, 3]]), name="of unequal pasts"),
    row(grouped(1, 5, [3], 3, *TABLES, do_rotary=1, rotary_interleaved=1, packed=True), name="within its cache"),
    row(grouped(3, 2, [5], 5, local_window_size=2, softcap=1.5), name="with a window and a cap"),
    row(grouped(2, 1, [3], 3, *TABLES, given([[5, 2]]), x(1, 4, 2, 3), do_rotary=1), name="with positions and a bias"),
    row(grouped(2, 0, [2, 2], 2, *TABLES, given([[5, 2], [1, 3]]), do_rotary=1), name="with a prompt's positions"),
    row(grouped(2, 1, [3], 3, None, None, None, None, const(4)), name="with sinks"),
    row(grouped(2, 1, [3], 3, smooth_softmax=1), name="with a smooth softmax"),
    row(grouped(3, 0, [3, 2], 3, causal=0), name="in both directions"),
    row(grouped(1, 2, [3], 3, sliding_window_cache=1), name="with a sliding cache", error="unsupported-operator"),
]
