"""Checks that LiteRT's answer is fit to be an expected value: close to the real-valued one, and not trivial."""

import numpy as np
from ml_dtypes import bfloat16, finfo, iinfo
from numpy.typing import DTypeLike

from operands import Value

# As in tests/support/cases.js.
FLOAT_TOLERANCE = 1e-5
STEP_TOLERANCE = 1
# Beyond this share of the type's range, LiteRT is not approximating the formula but computing something else.
LARGEST_APPROXIMATION = 0.03
# Fewer values than this may be equal, or at a limit, by chance.
SMALLEST_SAMPLE = 12


class AuditError(Exception):
    """The row needs changing."""


class ConstantOutputError(AuditError):
    """Other random values may do."""


def is_rounded(dtype: DTypeLike) -> bool:
    """Whether it is a 16-bit float, which is judged in steps as quantized types are."""
    return dtype in (np.float16, bfloat16)


def audit(result: Value, real: list[np.ndarray] | None, from_formula: bool) -> int:
    """
    Where an 8-bit result is further than the tolerance from a NumPy formula, or a 16-bit float from any real-valued
    answer, replaces it with that and returns the distance in steps; otherwise returns 0. Other results are never
    replaced: they vouch for the formula.
    """
    _require_variety(result)
    if real is None:
        return 0
    shapes, real_shapes = ([run.shape for run in runs] for runs in (result.runs, real))
    if shapes != real_shapes:
        raise AuditError(f"LiteRT's shapes are {shapes}, but the real-valued ones are {real_shapes}")
    quantization, dtype = result.tensor.quantization, result.tensor.dtype
    if not quantization and not is_rounded(dtype):
        for run, expected in zip(result.runs, real, strict=True):
            magnitude = np.abs(expected).max(initial=0, where=np.isfinite(expected))
            if not np.allclose(run, expected, rtol=0, atol=FLOAT_TOLERANCE * magnitude, equal_nan=True):
                raise AuditError("LiteRT disagrees with the formula")
        return 0

    with np.errstate(over="ignore"):
        rounded = [quantization.quantize(run, dtype) if quantization else np.real(run).astype(dtype) for run in real]
    steps = max(int(np.abs(_ranks(a) - _ranks(b)).max(initial=0)) for a, b in zip(result.runs, rounded, strict=True))
    if steps <= STEP_TOLERANCE:
        return 0
    if steps > LARGEST_APPROXIMATION * 2 ** (iinfo(dtype).bits if quantization else finfo(dtype).nmant + 1):
        raise AuditError(f"LiteRT is {steps} steps from the real-valued answer, too far for a rounding error")
    if quantization and not from_formula:
        raise AuditError(f"LiteRT is {steps} steps from its own float kernel: give the row a formula")
    if quantization and dtype == np.int16:
        return 0
    result.runs = rounded
    return steps


def _ranks(values: np.ndarray) -> np.ndarray:
    """Integers that differ by one where the values are neighbours in their type."""
    if not is_rounded(values.dtype):
        return values.astype(np.int64)
    bits = values.view(np.int16).astype(np.int64)
    return np.where(np.isnan(values), 2**16, np.sign(bits) * (bits & 0x7FFF))


def _require_variety(result: Value) -> None:
    values = result.runs[0]
    if values.size < SMALLEST_SAMPLE:
        return
    if (values == values.flat[0]).all():
        raise ConstantOutputError("the output is constant")
    if quantization := result.tensor.quantization:
        limits = iinfo(values.dtype)
        # A range may well end at zero, and a zero is not a clipped value.
        if np.isin(_ranks(values), list({limits.min, limits.max} - set(quantization.zero_point))).mean() > 0.5:
            raise AuditError("the output is mostly saturated")
