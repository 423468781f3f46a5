import numpy as np

from rows import MICROSOFT, const, given, op, row, table, x


def attend(*rest, heads=4, **attributes):
    return op("Attention", x(2, heads, 3, 4), x(2, 2, 5, 4), x(2, 2, 5, 3), *rest, **attributes)


def linear(rule, decay=None, beta=None, state=None, heads=(4, 2, 2), **attributes):
    queries, keys, values = (
        x(2, 3, count * width, span=(-1, 1)) for count, width in zip(heads, (3, 3, 2), strict=True)
    )
    gates = [x(2, 3, size, span=span) if size else None for size, span in [(decay, (-1, 0)), (beta, (0, 1))]]
    named = {"q_num_heads": heads[0], "kv_num_heads": heads[1], "update_rule": rule, "outputs": 2, **attributes}
    return op("LinearAttention", queries, keys, values, state, *gates, **named)


PAST = [x(2, 2, 2, 4), x(2, 2, 2, 3)]
POSITIONS = given([[0, 5, 2], [1, 1, 3]], rejected=[[[0, 6, 2], [1, 1, 3]]])

ROWS = [
    row(attend(), types=["float32", "float16"], half_share=2e-3),
    attend(heads=2, scale=0.3, is_causal=1),
    attend(x(3, 5)),
    attend(x(2, 4, 3, 5), softcap=1.5),
    attend(given(np.tril(np.ones((3, 5), bool), -1))),
    attend(x(2, 1, 3, 7), *PAST, is_causal=1, outputs=3),
    op("Attention", x(2, 3, 16), x(2, 5, 8), x(2, 5, 6), q_num_heads=4, kv_num_heads=2),
    table(
        *(attend(x(4, 1, 5), softcap=2.0, qk_matmul_output_mode=mode, outputs=[1, 0, 0, 1]) for mode in (1, 2, 3)),
        attend(x(3, 4), None, None, given([2, 4]), is_causal=1),
        attend(None, *PAST, left_window_size=1, right_window_size=2, outputs=3),
        opset=25,
        source="reference",
    ),
    row(
        op("Attention", x(1, 1, 2, 1), x(1, 1, 3, 1, span=(0, 0)), x(1, 1, 3, 2), x(2, 1)),
        name="with one column of a mask",
        source=lambda _queries, _keys, values, _mask: values.mean(2, keepdims=True).repeat(2, 2),
    ),
    row(attend(heads=3), error="invalid-model"),
    row(attend(x(2, 5)), error="invalid-model"),
    op("RotaryEmbedding", x(2, 2, 3, 8), const(6, 4), const(6, 4), POSITIONS),
    op("RotaryEmbedding", x(2, 3, 16), x(2, 3, 2), x(2, 3, 2), num_heads=2, rotary_embedding_dim=4, interleaved=1),
    table(
        linear("linear", scale=0.5),
        linear("gated", decay=6, state=x(2, 2, 3, 2)),
        linear("delta", beta=1),
        linear("gated_delta", decay=4, beta=4, heads=(2, 2, 4), v_num_heads=4, outputs=3),
        opset=29,
        source="reference",
    ),
    linear("gated_delta", decay=2, beta=2, state=x(2, 2, 3, 2), domain=MICROSOFT),
    row(linear("gated"), opset=29, error="invalid-model"),
]
