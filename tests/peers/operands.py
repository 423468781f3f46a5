"""Draws the values of a row's operands, and stores them in the case's type."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from ml_dtypes import bfloat16, int4
from numpy.typing import DTypeLike

from model_writer import Tensor
from quantization import Quantization, blockwise, covering, symmetric
from rows import Bias, Data, Indices, Operand, Shape, Span, Type, Weights
from storage import shuffled

# A span suits real numbers. Plain integers are drawn from a wider one, or there would be only a handful.
INTEGER_GAIN = 10
# A number stands for one of these, by its remainder. One is empty, one starts another, and some are not ASCII.
WORDS = np.array(["", "a", "lane", "lanes", "Lane", "naïve", "two words", "張量", "🙂", "0", "a longer string"], object)


def is_float(dtype: DTypeLike) -> bool:
    return np.dtype(dtype).kind == "f" or dtype == bfloat16


@dataclass
class Value:
    """A tensor, and what it holds in each run."""

    tensor: Tensor
    runs: list[np.ndarray]
    rejected: Sequence[np.ndarray] = ()

    @staticmethod
    def of(runs: list[np.ndarray], constant: bool, quantization: Quantization | None = None) -> "Value":
        tensor = Tensor(runs[0].dtype, runs[0].shape, quantization, runs[0] if constant else None)
        sizes = [set(each) for each in zip(*(run.shape for run in runs), strict=True)]
        if any(len(each) > 1 for each in sizes):
            # As the converter writes a shape that it does not know.
            tensor.shape_signature = tuple(-1 if len(each) > 1 else min(each) for each in sizes)
            tensor.shape = tuple(map(abs, tensor.shape_signature))
        return Value(tensor, runs)

    def real(self) -> list[np.ndarray]:
        """The numbers that the stored ones stand for: float64, unless they are plain integers."""
        if self.tensor.quantization:
            return [self.tensor.quantization.dequantize(run) for run in self.runs]
        return [run.astype(np.float64) if is_float(run.dtype) else run for run in self.runs]


@dataclass
class OperandSource:
    type: Type
    run_count: int
    random: np.random.Generator

    def draw(self, operand: Operand, earlier: Sequence[Value | None]) -> Value:
        match operand:
            case Data():
                return self._data(operand)
            case Weights():
                return self._weights(operand)
            case Bias():
                return self._bias(operand, earlier)
            case Indices():
                listed = islice(cycle([operand.values, *operand.then]), self.run_count)
                value = Value.of([np.array(each, operand.dtype) for each in listed], constant=False)
                value.rejected = [np.array(each, operand.dtype) for each in operand.rejected]
                return value
        literal = operand if isinstance(operand, np.ndarray) else np.array(operand, np.int32)
        return Value.of([literal] * self.run_count, constant=True)

    def _data(self, data: Data) -> Value:
        stored_as = data.stored_as or self.type
        if data.values is not None:
            runs = [np.array(data.values, None if stored_as.quantized else stored_as.dtype)] * self.run_count
        else:
            runs = self._uniform(data.shape, data.span, data.constant)
            if np.dtype(stored_as.dtype).kind == "c":
                runs = list(runs + 1j * np.array(self._uniform(data.shape, data.span, data.constant)))
            runs = [_adapt(np.round(run) if data.whole else run, stored_as, data) for run in runs]
        if not stored_as.quantized:
            return _store(runs, stored_as.dtype, data.constant)
        span = data.span if data.values is None else (np.min(data.values), np.max(data.values))
        return _store(runs, stored_as.dtype, data.constant, covering(*span, stored_as.dtype))

    def _weights(self, weights: Weights) -> Value:
        # Channels or blocks of unequal size give away a kernel that takes a scale from the wrong one.
        if block := self.type.block:
            gains = self.random.uniform(0.3, 1, (weights.shape[0], weights.shape[1] // block)).repeat(block, 1)
        else:
            gain_shape = [size if axis == weights.axis else 1 for axis, size in enumerate(weights.shape)]
            gains = self.random.uniform(0.3, 1, gain_shape)
        if weights.sparsity:
            gains = weights.sparsity.prune(np.broadcast_to(gains, weights.shape), self.random)
        runs = [run * gains for run in self._uniform(weights.shape, weights.span, weights.constant)]
        value = self._store_weights(weights, runs)
        value.tensor.sparsity = weights.sparsity
        if weights.shuffled:
            value.tensor.constant = shuffled(value.tensor.constant)
        return value

    def _store_weights(self, weights: Weights, runs: list[np.ndarray]) -> Value:
        if not self.type.quantized and not self.type.weights:
            return _store(runs, self.type.dtype, weights.constant)
        if self.type.dtype == np.uint8:
            return _store(runs, np.uint8, weights.constant, covering(*weights.span, np.uint8))
        dtype = self.type.weights or np.int8
        if self.type.block:
            return _store(runs, dtype, weights.constant, blockwise(runs[0], self.type.block, dtype))
        axis = weights.axis if self.type.per_channel else None
        if dtype == np.uint8:
            # Early converters wrote int8 under the name of uint8.
            signed = _store(runs, np.int8, weights.constant, symmetric(runs, axis))
            signed.tensor.dtype = np.dtype(np.uint8)
            return signed
        return _store(runs, dtype, weights.constant, symmetric(runs, axis, dtype))

    def _bias(self, bias: Bias, earlier: Sequence[Value | None]) -> Value:
        runs = self._uniform((bias.size,), (0, 0) if bias.omitted else bias.span, bias.constant)
        if not self.type.quantized:
            return _store(runs, self.type.dtype, bias.constant)
        first, second = (each.tensor.quantization.scale for each in earlier if each and each.tensor.quantization)
        dtype = bias.dtype or (np.int64 if self.type.dtype == np.int16 else np.int32)
        return _store(runs, dtype, bias.constant, Quantization.of(first * second))

    def _uniform(self, shape: Shape, span: Span, constant: bool) -> list[np.ndarray]:
        if shape == ():
            # Near either end a scalar would win every comparison, and near zero it would calibrate to a freak scale.
            span = np.quantile(span, [0.55, 0.8])
        runs = [self.random.uniform(*span, shape) for _ in range(self.run_count)]
        return [runs[0]] * self.run_count if constant else runs


def _adapt(real: np.ndarray, stored_as: Type, data: Data) -> np.ndarray:
    """Turns real numbers into values of a type that does not hold them."""
    kind = np.dtype(stored_as.dtype).kind
    if stored_as.quantized or kind == "c" or is_float(stored_as.dtype):
        return real
    if kind == "b":
        return real > np.quantile(data.span, 1 - data.share)
    integers = np.rint(real * INTEGER_GAIN).astype(np.int64)
    if kind == "O":
        return np.asarray(WORDS[integers % len(WORDS)], object)
    if stored_as.dtype == int4:
        return integers % 16 - 8
    return np.abs(integers) if kind == "u" else integers


def _store(runs: list[np.ndarray], dtype: DTypeLike, constant: bool, quantization: Quantization | None = None) -> Value:
    stored = [quantization.quantize(run, dtype) if quantization else np.asarray(run).astype(dtype) for run in runs]
    return Value.of(stored, constant, quantization)
