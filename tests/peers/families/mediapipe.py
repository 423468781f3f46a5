"""MediaPipe's custom operators."""

import struct
from functools import partial

import numpy as np

from litert import Kernels
from rows import FLOAT, Bias, Data, Node, Operand, Shape, Weights, op, table, x


def transposed_convolution(
    image: np.ndarray, filters: np.ndarray, bias: np.ndarray, stride: Shape, same: bool
) -> np.ndarray:
    size, window = np.array(image.shape[1:3]), np.array(filters.shape[1:3])
    reach = (size - 1) * stride + 1
    full = np.zeros((len(image), *(reach + window - 1), len(filters)))
    for row, column in np.ndindex(*window):
        touched = full[:, row : row + reach[0] : stride[0], column : column + reach[1] : stride[1]]
        touched += image @ filters[:, row, column].T
    # MediaPipe pads as a forward convolution of the *input's* size would, so SAME need not give size * stride.
    padding = np.maximum(0, window - (size - 1) % stride - 1) * same
    (top, left), (height, width) = padding // 2, full.shape[1:3] - padding
    return full[:, top : top + height, left : left + width] + bias


def transpose_bias(image: Data, filters: Operand, bias: Operand, stride: Shape, same: bool = True) -> Node:
    return op(
        "Convolution2DTransposeBias",
        image,
        filters,
        bias,
        # A C struct: the padding (1 is SAME, 2 is VALID), then the strides with the width first.
        custom_options=struct.pack("<3i", 1 if same else 2, stride[1], stride[0]),
        formula=partial(transposed_convolution, stride=stride, same=same),
        kernels=[Kernels.XNNPACK],
    )


ROWS = table(
    FLOAT,
    *(
        transpose_bias(x(*image), Weights(filters), Bias(filters[0]), stride, same)
        for image, filters, stride in [
            ((1, 2, 2, 3), (2, 2, 2, 3), (2, 2)),
            ((1, 4, 6, 16), (1, 2, 2, 16), (2, 2)),
            ((2, 4, 4, 3), (5, 3, 3, 3), (2, 2)),
            ((1, 3, 5, 3), (2, 3, 3, 3), (2, 2)),
            ((1, 4, 2, 7), (9, 4, 4, 7), (2, 2)),
            ((1, 2, 3, 2), (2, 3, 3, 2), (1, 1)),
            ((1, 2, 3, 2), (2, 2, 3, 2), (2, 1)),
        ]
        for same in [True, False]
    ),
)
