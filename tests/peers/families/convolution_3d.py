"""Convolutions of volumes, which are NDHWC. A triple is (depth, height, width)."""

from itertools import product

import numpy as np

from rows import ACTIVATIONS, FLOAT, Bias, Data, Indices, Node, Shape, Weights, op, table, varying, x

ONES = (1, 1, 1)
GEOMETRIES = [
    ((2, 3, 2), ONES, ONES),
    ((3, 2, 3), (2, 1, 3), ONES),
    ((2, 2, 3), ONES, (3, 1, 2)),
    ((2, 3, 2), (1, 2, 2), (2, 2, 1)),
    (ONES, (2, 2, 2), ONES),
]
SIZE = (4, 5, 6)


def volume_options(padding: str = "SAME", stride: Shape = ONES, dilation: Shape = ONES, **rest: object) -> dict:
    strides = {f"stride_{axis}": each for axis, each in zip("dhw", stride, strict=True)}
    dilations = {f"dilation_{axis}_factor": each for axis, each in zip("dhw", dilation, strict=True)}
    return {"padding": padding, **strides, **dilations, **rest}


def conv(volume: Data, window: Shape, count: int, biased: bool = True, constant: bool = True, **rest: object) -> Node:
    filters = Weights((*window, volume.shape[4], count), 4, constant=constant)
    return op("CONV_3D", volume, filters, Bias(count) if biased else None, **volume_options(**rest))


def transposed(volume: Data, window: Shape, shape: list[int] | Indices, biased: bool = True, **rest: object) -> Node:
    count = (shape.values if isinstance(shape, Indices) else shape)[4]
    operands = shape, Weights((*window, count, volume.shape[4]), 3), volume, *([Bias(count)] if biased else [])
    return op("CONV_3D_TRANSPOSE", *operands, **volume_options(**rest))


def convolved(window: Shape, stride: Shape, dilation: Shape, padding: str) -> Shape:
    """The size that a forward convolution makes of SIZE."""
    lost = np.subtract(window, 1) * dilation * (padding == "VALID")
    return tuple(((np.array(SIZE) - lost - 1) // stride + 1).tolist())


LOUD = x(1, 2, 2, 3, 2, span=(-8, 9))
ROWS = table(
    FLOAT,
    *(conv(LOUD, (2, 2, 2), 3, activation=each) for each in ["NONE", *ACTIVATIONS]),
    conv(x(1, 3, 2, 3, 2), (2, 2, 2), 3, biased=False, padding="VALID"),
    conv(x(1, 2, 2, 3, 2), (2, 2, 2), 2, constant=False),
    *(
        conv(x(1, *SIZE, 2), window, 3, padding=padding, stride=stride, dilation=dilation)
        for (window, stride, dilation), padding in product(GEOMETRIES, ["SAME", "VALID"])
    ),
    conv(x(2, 3, 3, 3, 17), (3, 3, 3), 9),
    conv(x(0, 2, 2, 2, 3), (2, 2, 2), 2),
    *(transposed(LOUD, (2, 2, 2), [1, 2, 2, 3, 3], activation=each) for each in ["NONE", *ACTIVATIONS]),
    transposed(x(1, 2, 1, 2, 2), (2, 2, 2), [1, 3, 2, 3, 2], biased=False, padding="VALID"),
    transposed(
        x(1, 1, 2, 2, 2),
        (2, 3, 2),
        varying([1, 2, 4, 4, 2], [1, 1, 3, 4, 2], rejected=[[1, 2, 9, 4, 2]]),
        stride=(2, 2, 2),
    ),
    *(
        transposed(
            x(2, *convolved(window, stride, dilation, padding), 3),
            window,
            [2, *SIZE, 2],
            padding=padding,
            stride=stride,
            dilation=dilation,
        )
        for (window, stride, dilation), padding in product(GEOMETRIES, ["SAME", "VALID"])
    ),
    transposed(x(1, 2, 2, 2, 17), (3, 3, 3), [1, 4, 4, 4, 9], stride=(2, 2, 2)),
)
