"""Affine quantization, and the choice of its parameters as LiteRT's converter would make it."""

from dataclasses import dataclass

import numpy as np
from ml_dtypes import iinfo
from numpy.typing import ArrayLike, DTypeLike


@dataclass(frozen=True)
class Quantization:
    """One scale and zero point, or one of each for every index of `axis`, or for every `block` of a matrix's rows."""

    scale: np.ndarray
    zero_point: np.ndarray
    axis: int = 0
    block: int = 0

    @staticmethod
    def of(scale: ArrayLike, zero_point: ArrayLike = 0, axis: int = 0) -> "Quantization":
        scales = np.array(scale, np.float32, ndmin=1)
        return Quantization(scales, np.full(scales.shape, zero_point, np.int64), axis)

    def quantize(self, real: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        scale, zero_point = self._broadcast(real.ndim)
        limits = iinfo(dtype)
        return np.asarray(np.clip(np.rint(real / scale) + zero_point, limits.min, limits.max)).astype(dtype)

    def dequantize(self, stored: np.ndarray) -> np.ndarray:
        scale, zero_point = self._broadcast(stored.ndim)
        return np.asarray((stored.astype(np.int64) - zero_point) * scale)

    def _broadcast(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        if self.block:
            return self.scale.astype(np.float64).repeat(self.block, 1), self.zero_point.repeat(self.block, 1)
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return self.scale.astype(np.float64).reshape(shape), self.zero_point.reshape(shape)


def covering(low: float, high: float, dtype: DTypeLike) -> Quantization:
    """Covers `low`, `high` and zero. LiteRT's kernels for wider types than int8 insist on a zero point of 0."""
    low, high = min(low, 0), max(high, 0)
    if low == high:
        low, high = -1, 1
    limits = iinfo(dtype)
    if limits.bits > 8:
        return Quantization.of(max(-low, high) / limits.max)
    scale = (high - low) / (limits.max - limits.min)
    return Quantization.of(scale, round(limits.min - low / scale))


def symmetric(runs: list[np.ndarray], axis: int | None, dtype: DTypeLike = np.int8) -> Quantization:
    """For signed weights: per channel along `axis`, or else per tensor."""
    largest = np.abs(runs).max(axis=0)
    others = tuple(other for other in range(largest.ndim) if other != axis)
    peaks = largest.max(axis=others)
    return Quantization.of(np.where(peaks > 0, peaks, largest.max()) / iinfo(dtype).max, 0, axis or 0)


def blockwise(weights: np.ndarray, block: int, dtype: DTypeLike) -> Quantization:
    """Symmetric, with float16 scales."""
    scale = np.abs(weights).reshape(len(weights), -1, block).max(axis=-1) / iinfo(dtype).max
    return Quantization(scale.astype(np.float16), np.zeros(scale.shape, np.int64), block=block)


def per_channel_covering(real: np.ndarray, axis: int, dtype: DTypeLike) -> Quantization:
    channels = [covering(each.min(), each.max(), dtype) for each in np.moveaxis(real, axis, 0)]
    return Quantization.of([each.scale[0] for each in channels], [each.zero_point[0] for each in channels], axis)


def log_probability(dtype: DTypeLike) -> Quantization:
    """Covers (-16, 0], as LiteRT demands of LOG_SOFTMAX."""
    return Quantization.of(1 / 16, iinfo(dtype).max)


def fixed(low: int, dtype: DTypeLike) -> Quantization:
    """Covers [low, 1) with a power of two as the scale, which LiteRT demands of probabilities and of tanh."""
    if dtype == np.int16:
        return Quantization.of(2**-15)
    scale = (1 - low) / 256
    return Quantization.of(scale, iinfo(dtype).min - low / scale)
