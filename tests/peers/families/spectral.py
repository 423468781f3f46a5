"""The Fourier transform, and the parts of complex numbers."""

from functools import partial

import numpy as np

from rows import COMPLEX, COMPLEX64, FLOAT, FLOAT64, Row, given, op, table, varying, x

PARTS = {"REAL": np.real, "IMAG": np.imag, "COMPLEX_ABS": np.abs}
SHAPES = [(3, 5), (), (67,), (2, 1, 3, 2, 3), (0, 3)]


def transform(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.fft.rfft2(values, lengths, axes=(-2, -1))


rfft = partial(op, "RFFT2D", to=COMPLEX64, formula=transform)

ROWS = [
    *table(
        FLOAT,
        rfft(x(4, 8), [4, 8]),
        rfft(x(3, 5), varying([4, 4], [2, 8], rejected=[[3, 4], [4, 6]])),
        # The input is cut, or padded with zeros, to the lengths.
        *(rfft(x(2, 3, 5), lengths) for lengths in [[2, 2], [8, 16], [2, 8], [4, 2], [1, 4]]),
        rfft(x(3, 1, 400), [1, 512]),
        rfft(x(32, 32), [32, 32]),
        rfft(x(2, 1, 2, 4, 4), [4, 4]),
        rfft(x(0, 4, 4), [4, 4]),
    ),
    *(
        Row(source, op(name, x(*shape), to=(to,), formula=formula))
        for name, formula in PARTS.items()
        for shape in SHAPES
        for source, to in zip(COMPLEX, FLOAT + FLOAT64, strict=True)
    ),
    # The squares of these are beyond float32.
    *table(COMPLEX64, *(op("COMPLEX_ABS", given([3 * size + 4j * size]), to=FLOAT) for size in [1e30, 1e-30])),
]
