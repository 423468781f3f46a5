"""Draws the values of a row's operands, and stores them in the case's type."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from model_writer import Tensor
from quantization import Quantization, covering, symmetric
from rows import Bias, Data, Indices, Operand, Shape, Span, Type, Weights

# A span suits real numbers. Plain integers are drawn from a wider one, or there would be only a handful.
INTEGER_GAIN = 10


@dataclass
class Value:
    """A tensor, and what it holds in each run."""

    tensor: Tensor
    runs: list[np.ndarray]
    rejected: Sequence[np.ndarray] = ()

    @staticmethod
    def of(runs: list[np.ndarray], constant: bool, quantization: Quantization | None = None) -> "Value":
        return Value(Tensor(runs[0].dtype, runs[0].shape, quantization, runs[0] if constant else None), runs)

    def real(self) -> list[np.ndarray]:
        """The numbers that the stored ones stand for: float64, unless they are plain integers."""
        if self.tensor.quantization:
            return [self.tensor.quantization.dequantize(run) for run in self.runs]
        return [run.astype(np.float64) if run.dtype.kind == "f" else run for run in self.runs]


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
                value = Value.of([np.array(operand.values, operand.dtype)] * self.run_count, constant=False)
                value.rejected = [np.array(each, operand.dtype) for each in operand.rejected]
                return value
        literal = operand if isinstance(operand, np.ndarray) else np.array(operand, np.int32)
        return Value.of([literal] * self.run_count, constant=True)

    def _data(self, data: Data) -> Value:
        stored_as = data.stored_as or self.type
        kind = np.dtype(stored_as.dtype).kind
        if data.values is not None:
            runs = [np.array(data.values)] * self.run_count
        else:
            runs = self._uniform(data.shape, data.span, data.constant)
            if kind == "b":
                runs = [run > np.mean(data.span) for run in runs]
            elif kind != "f" and not stored_as.quantized:
                runs = [np.rint(run * INTEGER_GAIN) for run in runs]
        quantization = covering(*data.span, stored_as.dtype) if stored_as.quantized else None
        return _store(runs, stored_as.dtype, data.constant, quantization)

    def _weights(self, weights: Weights) -> Value:
        # Channels of unequal size give away a kernel that takes a scale from the wrong one.
        gain_shape = [size if axis == weights.axis else 1 for axis, size in enumerate(weights.shape)]
        gains = self.random.uniform(0.3, 1, gain_shape)
        runs = [run * gains for run in self._uniform(weights.shape, weights.span, weights.constant)]
        if not self.type.quantized:
            return _store(runs, self.type.dtype, weights.constant)
        if self.type.dtype == np.uint8:
            return _store(runs, np.uint8, weights.constant, covering(*weights.span, np.uint8))
        return _store(runs, np.int8, weights.constant, symmetric(runs, weights.axis if self.type.per_channel else None))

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


def _store(runs: list[np.ndarray], dtype: DTypeLike, constant: bool, quantization: Quantization | None = None) -> Value:
    stored = [quantization.quantize(run, dtype) if quantization else np.asarray(run).astype(dtype) for run in runs]
    return Value.of(stored, constant, quantization)
