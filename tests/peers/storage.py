"""How a file lays out a tensor's elements, where that is not NumPy's way."""

import math
from itertools import accumulate

import numpy as np
from ml_dtypes import int4


def is_string(dtype: np.dtype) -> bool:
    return dtype.kind in "OSU"


def to_bytes(array: np.ndarray) -> bytes:
    if is_string(array.dtype):
        return _string_table([each if isinstance(each, bytes) else each.encode() for each in array.flat])
    if array.dtype == int4:
        nibbles = np.pad(array.astype(np.int8).ravel() & 15, (0, array.size % 2)).astype(np.uint8)
        return (nibbles[::2] | nibbles[1::2] << 4).tobytes()
    return array.tobytes()


def unpack_int4(packed: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From int8 that each hold two values, the first in the low half."""
    values = np.stack([packed << 4 >> 4, packed >> 4], axis=-1).ravel()
    return values[: math.prod(shape)].reshape(shape).astype(int4)


def shuffled(weights: np.ndarray) -> np.ndarray:
    """The format SHUFFLED4x16INT8 of uint8 weights: tile by tile, and with the top bit flipped."""
    units, depth = weights.shape
    return weights.reshape(units // 4, 4, depth // 16, 16).swapaxes(1, 2).reshape(units, depth) ^ 0x80


def _string_table(strings: list[bytes]) -> bytes:
    """The count, then where each string starts and the last one ends, then the text."""
    offsets = accumulate(map(len, strings), initial=4 * (len(strings) + 2))
    return np.array([len(strings), *offsets], np.int32).tobytes() + b"".join(strings)
