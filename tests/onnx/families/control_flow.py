"""Subgraphs, functions, and what else the converter resolves."""

import numpy as np

from rows import Row, const, given, model, row, x


def graph(operator: str, text: str, opset: int = 18, error: str | None = None, **operands: object) -> Row:
    head = f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]>\n'
    return row(model(head + text, **operands), operator=operator, error=error)


ROWS = [
    graph(
        "If",
        """outer_values (bool c, bool d, float[N] a) => (float[M] y, float[N] z) {
          b = Neg(a)
          y, z = If(c) <
            then_branch = t () => (float[M] r, float[N] s) {
              r = If(d) <then_branch = tt () => (float[M] p) { p = Add(a, w) },
                         else_branch = te () => (float[M] q) { q = Concat<axis = 0>(b, w) }>
              s = Identity(b)
            },
            else_branch = e () => (float[M] u, float[N] v) { u = Identity(w) v = Abs(a) }>
        }""",
        c=given(True, True, False),
        d=given(True, False, True),
        a=x(3),
        w=const(1),
    ),
    graph(
        "If",
        """shapes_from_data_in_a_branch (bool c, int64[4] a) => (int64[1, N] y) {
          y = If(c) <then_branch = t () => (int64[1, N] r) { r = NonZero(a) },
                     else_branch = e () => (int64[1, N] s) { z = Constant<value_ints = [0]>() s = Unsqueeze(a, z) }>
        }""",
        c=given(True, False, True),
        a=given([0, 1, 0, 2], [5, 6, 7, 8], [0, 0, 0, 0]),
    ),
    graph(
        "Loop",
        """counted (int64 n, float[2] a, float[2] k) => (float[2] y, float[N, 2] all) {
          y, all = Loop(n, "", a) <body = g (int64 i, bool c, float[2] s) => (bool d, float[2] t, float[2] item) {
            f = Cast<to = 1>(i)
            d = Identity(c)
            scaled = Mul(s, w)
            t = Add(scaled, k)
            item = Add(t, f)
          }>
        }""",
        n=given(5, 0, 1, 19),
        a=x(2),
        k=x(2),
        w=const(2),
    ),
    graph(
        "Loop",
        """until_a_condition_with_a_growing_state (bool[1] go, float[1] a, float limit) => (float[N] y) {
          y = Loop("", go, a) <body = g (int64[1] i, bool[1] c, float[M] s) => (bool[1] d, float[K] t) {
            f = Cast<to = 1>(i)
            t = Concat<axis = 0>(s, f)
            d = Less(f, limit)
          }>
        }""",
        go=given([True], [False]),
        a=x(1),
        limit=given(2.5, 9.0),
    ),
    graph(
        "Loop",
        """nested_with_a_sequence (int64 n, float[4] a) => (float[N] y) {
          none = SequenceEmpty()
          all = Loop(n, "", none) <body = g (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {
            d = Identity(c)
            item = Loop(i, "", a) <body = h (int64 j, bool e, float[4] u) => (bool f, float[4] v) {
              f = Identity(e)
              picked = Gather(a, j)
              v = Add(u, picked)
            }>
            t = SequenceInsert(s, item)
          }>
          y = ConcatFromSequence<axis = 0>(all)
        }""",
        n=given(4, 1),
        a=x(4),
    ),
    graph(
        "Scan",
        """both_ways (float[2] first, float[2, 3] a, float[3, 2] b) => (float[2] last, float[2, 3] y, float[3, 2] z) {
          last, y, z = Scan(first, a, b) <
            num_scan_inputs = 2, scan_input_axes = [-1, 0], scan_input_directions = [0, 1],
            scan_output_axes = [1, 0], scan_output_directions = [0, 1],
            body = g (float[2] s, float[2] p, float[2] q) => (float[2] t, float[2] u, float[2] v) {
              t = Sum(s, p, w)
              u = Mul(t, q)
              v = Neg(t)
            }>
        }""",
        first=x(2),
        a=x(2, 3),
        b=x(3, 2),
        w=const(2),
    ),
    graph(
        "Scan",
        """with_a_batch (float[1, 2] first, float[1, 3, 2] a) => (float[1, 2] last, float[1, 3, 2] y) {
          last, y = Scan("", first, a) <num_scan_inputs = 1, directions = [1],
            body = g (float[2] s, float[2] p) => (float[2] t, float[2] u) { t = Add(s, p) u = Neg(t) }>
        }""",
        opset=8,
        first=x(1, 2),
        a=x(1, 3, 2),
    ),
    graph(
        "Constant",
        """functions (float[5] a) => (float[5] y, float[5] z) {
          y = local.Outer<slope = 0.25>(a)
          top = Constant<value_float = 0.125>()
          z = local.Inner(a, top)
        }
        <domain: "local", opset_import: ["": 18, "local": 1]>
        Outer <slope> (a) => (y) { y = local.Inner<alpha: float = @slope>(a) }
        <domain: "local", opset_import: ["": 18]>
        Inner <alpha: float = 0.5> (a, top) => (y) { b = LeakyRelu<alpha: float = @alpha>(a) y = Clip(b, "", top) }""",
        a=x(5),
    ),
    graph(
        "Optional",
        """optionals (float[2] a) => (float[2] y, bool has, bool lacks) {
          some = Optional(a)
          none = Optional<type = float[2]>()
          y = OptionalGetElement(some)
          has = OptionalHasElement(some)
          lacks = OptionalHasElement(none)
        }""",
        a=x(2),
    ),
    graph(
        "Add",
        "out_of_order (float[2] a) => (float[2] y) { y = Add(c, b) c = Abs(b) b = Neg(a) }",
        a=x(2),
    ),
    graph(
        "Loop",
        """hiding_later_names (int64 n, float[2] a) => (float[2] t) {
          y = Loop(n, "", a) <body = g (int64 i, bool c, float[2] s) => (bool c, float[2] t) <float[1] w = {2}> {
            t = Add(s, w)
          }>
          s = Neg(y)
          w = Abs(s)
          t = Mul(w, s)
        }""",
        n=given(3),
        a=x(2),
    ),
    row(
        model(
            """<ir_version: 3, opset_import: ["": 9]>
            weights_among_the_inputs_of_a_body (int64 n, float[2] a) => (float[2] y) {
              y = Loop(n, "", a) <
                body = g (int64 i, bool c, float[2] s, float[1] w) => (bool c, float[2] t) <float[1] w = {2}> {
                  t = Add(s, w)
                }>
            }""",
            n=given(3),
            a=x(2),
        )
    ),
    graph(
        "MemcpyToHost",
        "copies (float[2] a) => (float[2] y) { b = MemcpyFromHost(a) c = Neg(b) y = MemcpyToHost(c) }",
        a=x(2),
    ),
    graph(
        "Add",
        "a_circle (float[2] a) => (float[2] y) { y = Add(a, b) b = Neg(y) }",
        error="invalid-model",
        a=given(np.float32([1, 2])),
    ),
]
