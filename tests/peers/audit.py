"""Checks that LiteRT's answer is fit to be an expected value: close to the real-valued one, and not trivial."""

import numpy as np

from operands import Value

# As in tests/support/cases.js.
FLOAT_TOLERANCE = 1e-5
QUANTIZED_TOLERANCE = 1
# Beyond this share of the type's range, LiteRT is not approximating the formula but computing something else.
LARGEST_APPROXIMATION = 0.03
# Fewer values than this may be equal, or at a limit, by chance.
SMALLEST_SAMPLE = 12


class AuditError(Exception):
    """The row needs changing."""


def audit(result: Value, real: list[np.ndarray] | None, from_formula: bool) -> int:
    """
    Where a quantized result is further than the tolerance from a NumPy formula, replaces it with the formula's and
    returns the distance in steps; otherwise returns 0. A float result is never replaced: it vouches for the formula.
    """
    _require_variety(result)
    if real is None:
        return 0
    if result.tensor.shape != real[0].shape:
        raise AuditError(f"LiteRT's shape is {result.tensor.shape}, but the real-valued one is {real[0].shape}")
    quantization, dtype = result.tensor.quantization, result.tensor.dtype
    if not quantization:
        magnitude = np.abs(real).max(initial=0, where=np.isfinite(real))
        if not np.allclose(result.runs, real, rtol=0, atol=FLOAT_TOLERANCE * magnitude, equal_nan=True):
            raise AuditError("LiteRT disagrees with the formula")
        return 0

    rounded = [quantization.quantize(run, dtype) for run in real]
    steps = int(np.abs(np.subtract(result.runs, rounded, dtype=np.int64)).max(initial=0))
    if steps <= QUANTIZED_TOLERANCE:
        return 0
    if steps > LARGEST_APPROXIMATION * 2 ** np.iinfo(dtype).bits:
        raise AuditError(f"LiteRT is {steps} steps from the real-valued answer, too far for a rounding error")
    if not from_formula:
        raise AuditError(f"LiteRT is {steps} steps from its own float kernel: give the row a formula")
    result.runs = rounded
    return steps


def _require_variety(result: Value) -> None:
    values = result.runs[0]
    if values.size < SMALLEST_SAMPLE:
        return
    if np.unique(values).size == 1:
        raise AuditError("the output is constant")
    if quantization := result.tensor.quantization:
        limits = np.iinfo(values.dtype)
        # A range may well end at zero, and a zero is not a clipped value.
        if np.isin(values, list({limits.min, limits.max} - set(quantization.zero_point))).mean() > 0.5:
            raise AuditError("the output is mostly saturated")
