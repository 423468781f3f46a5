"""Affine quantization, and the choice of its parameters as LiteRT's converter would make it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


@dataclass(frozen=True)
class Quantization:
    """One scale and zero point, or one of each for every index of `axis`."""

    scale: np.ndarray
    zero_point: np.ndarray
    axis: int = 0

    @staticmethod
    def of(scale: ArrayLike, zero_point: ArrayLike = 0, axis: int = 0) -> "Quantization":
        scales = np.array(scale, np.float32, ndmin=1)
        return Quantization(scales, np.full(scales.shape, zero_point, np.int64), axis)

    def quantize(self, real: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        scale, zero_point = self._broadcast(real.ndim)
        limits = np.iinfo(dtype)
        return np.asarray(np.clip(np.rint(real / scale) + zero_point, limits.min, limits.max)).astype(dtype)

    def dequantize(self, stored: np.ndarray) -> np.ndarray:
        scale, zero_point = self._broadcast(stored.ndim)
        return np.asarray((stored - zero_point) * scale)

    def _broadcast(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return self.scale.astype(np.float64).reshape(shape), self.zero_point.reshape(shape)


def covering(low: float, high: float, dtype: DTypeLike) -> Quantization:
    """Covers `low`, `high` and zero. LiteRT's int16 kernels insist on a zero point of 0."""
    low, high = min(low, 0), max(high, 0)
    if low == high:
        low, high = -1, 1
    limits = np.iinfo(dtype)
    if dtype == np.int16:
        return Quantization.of(max(-low, high) / limits.max)
    scale = (high - low) / (limits.max - limits.min)
    return Quantization.of(scale, round(limits.min - low / scale))


def symmetric(runs: list[np.ndarray], axis: int | None) -> Quantization:
    """For int8 weights: per channel along `axis`, or else per tensor."""
    largest = np.abs(runs).max(axis=0)
    others = tuple(other for other in range(largest.ndim) if other != axis)
    return Quantization.of(largest.max(axis=others) / 127, 0, axis or 0)


def fixed(low: int, dtype: DTypeLike) -> Quantization:
    """Covers [low, 1) with a power of two as the scale, which LiteRT demands of probabilities and of tanh."""
    if dtype == np.int16:
        return Quantization.of(2**-15)
    scale = (1 - low) / 256
    return Quantization.of(scale, np.iinfo(dtype).min - low / scale)
