"""Convolutions. Images are NHWC, and a pair is (height, width)."""

from itertools import product

import numpy as np

from rows import (
    ACTIVATIONS,
    FLOAT,
    INT16_PER_CHANNEL,
    PER_CHANNEL,
    QUANTIZED,
    Bias,
    Data,
    Node,
    Shape,
    Weights,
    half,
    op,
    table,
    x,
)

TYPES = FLOAT + PER_CHANNEL + QUANTIZED
USUAL = {"padding": "SAME", "stride": 1}
# Large enough that RELU6 cuts some results.
LOUD = (-8, 9)


def conv(image: Data, filters: Shape, **options: object) -> Node:
    return op("CONV_2D", image, Weights(filters), Bias(filters[0]), **USUAL | options)


def depthwise(image: Data, window: Shape, multiplier: int = 1, **options: object) -> Node:
    channels = image.shape[3] * multiplier
    operands = image, Weights((1, *window, channels), axis=3), Bias(channels)
    return op("DEPTHWISE_CONV_2D", *operands, depth_multiplier=multiplier, **USUAL | options)


def transposed(image: Data, filters: Shape, size: Shape, biased: bool = True, **options: object) -> Node:
    shape = [image.shape[0], *size, filters[0]]
    bias = [Bias(filters[0])] if biased else []
    return op("TRANSPOSE_CONV", shape, Weights(filters), image, *bias, **USUAL | options)


def live(*shape: int, axis: int = 0) -> Weights:
    return Weights(shape, axis, constant=False)


# An even and an odd side split SAME's padding differently.
SIZE = (7, 8)
GEOMETRIES = [
    (window, {"padding": padding, **options})
    for padding, (window, options) in product(
        ["SAME", "VALID"],
        [
            ((3, 3), {}),
            ((3, 3), {"stride": 2}),
            ((2, 2), {}),
            ((1, 1), {"stride": 2}),
            ((5, 5), {"stride": 2}),
            ((1, 4), {"stride": (2, 1)}),
            ((3, 2), {"stride": (1, 3)}),
            ((2, 2), {"stride": 3}),
            (SIZE, {}),
            ((3, 3), {"dilation": 2}),
            ((2, 3), {"dilation": (3, 1)}),
            ((3, 2), {"dilation": (2, 3), "stride": 2}),
        ],
    )
]

ROWS = [
    *table(
        TYPES,
        conv(x(1, 3, 4, 2), (3, 2, 2, 2)),
        *(conv(x(1, 3, 4, 2, span=LOUD), (3, 2, 2, 2), activation=each) for each in ACTIVATIONS),
        conv(x(1, 5, 4, 2), (3, 2, 2, 2), padding="VALID", stride=(2, 1), dilation=(1, 2)),
        conv(x(1, 3, 3, 4), (6, 2, 2, 2)),
        *(conv(x(1, *SIZE, 3), (5, *window, 3), **options) for window, options in GEOMETRIES),
        *(conv(x(2, 3, 5, depth), (count, 1, 1, depth)) for depth, count in [(1, 1), (7, 17), (16, 8), (67, 33)]),
        conv(x(1, 1, 1, 24), (13, 1, 1, 24)),
        conv(x(3, 6, 5, 17), (19, 3, 3, 17), stride=2),
        conv(x(1, 9, 9, 1), (8, 3, 3, 1)),
        conv(x(1, 2, 2, 3), (4, 5, 5, 3)),
        conv(x(2, 5, 6, 9), (6, 3, 3, 3), stride=2),
        conv(x(1, 5, 6, 8), (4, 1, 1, 4)),
        conv(x(1, 5, 6, 5), (5, 3, 3, 1), dilation=2),
        conv(x(1, 5, 6, 3), (6, 3, 3, 1)),
        conv(x(0, 4, 4, 3), (2, 3, 3, 3)),
        *(conv(x(1, 4, 4, 3), (5, 3, 3, 3), scale=scale) for scale in [0.6, 20]),
        conv(x(1, 4, 4, 3, span=(0, 255)), (5, 3, 3, 3)),
        conv(x(1, 4, 4, 3, span=(-0.2, 0)), (5, 3, 3, 3)),
        op("CONV_2D", x(1, 3, 3, 2), live(3, 2, 2, 2), Bias(3), **USUAL),
        op("CONV_2D", x(1, 3, 3, 2), Weights((3, 2, 2, 2)), Bias(3, constant=False), **USUAL),
        op("CONV_2D", x(1, 3, 3, 2), Weights((3, 2, 2, 2)), Bias(3, omitted=True), **USUAL),
    ),
    *table(
        TYPES,
        depthwise(x(1, 3, 4, 3), (2, 2)),
        *(depthwise(x(1, 3, 4, 3, span=LOUD), (3, 3), activation=each) for each in ACTIVATIONS),
        depthwise(x(1, 5, 4, 2), (2, 2), 2, padding="VALID", stride=(2, 1), dilation=(1, 2)),
        *(depthwise(x(1, *SIZE, 5), window, **options) for window, options in GEOMETRIES),
        *(depthwise(x(2, 5, 4, depth), (3, 3)) for depth in [1, 8, 17, 35]),
        *(depthwise(x(2, 5, 6, depth), (3, 2), times, stride=2) for depth, times in [(1, 8), (3, 2), (4, 3), (5, 7)]),
        depthwise(x(1, 2, 2, 9), (5, 5)),
        depthwise(x(0, 4, 4, 3), (3, 3)),
        *(depthwise(x(1, 4, 4, 3), (3, 3), scale=scale) for scale in [0.6, 20]),
        depthwise(x(1, 4, 4, 3, span=(0, 255)), (3, 3)),
        op("DEPTHWISE_CONV_2D", x(1, 3, 3, 2), live(1, 2, 2, 4, axis=3), Bias(4), depth_multiplier=2, **USUAL),
        op("DEPTHWISE_CONV_2D", x(1, 3, 3, 3), Weights((1, 2, 2, 3), axis=3), depth_multiplier=1, **USUAL),
        # LiteRT takes the multiplier from the shapes, and some converters leave the option at 0.
        op("DEPTHWISE_CONV_2D", x(1, 3, 3, 2), Weights((1, 2, 2, 4), axis=3), Bias(4), **USUAL),
    ),
    *table(
        TYPES,
        transposed(x(1, 2, 2, 2), (3, 2, 2, 2), (4, 4), stride=2),
        transposed(x(1, 2, 2, 2), (3, 2, 2, 2), (3, 3), biased=False, padding="VALID"),
        *(transposed(x(1, 3, 3, 2, span=LOUD), (3, 3, 3, 2), (3, 3), activation=each) for each in ACTIVATIONS),
        *(transposed(x(1, 3, 4, 3), (5, side, side, 3), (3, 4)) for side in [1, 2, 3]),
        # Several output sizes convolve down to one input size.
        *(
            transposed(x(1, 3, 4, 3), (5, side, side, 3), size, stride=2)
            for side, size in product([1, 2, 3, 4], [(6, 8), (5, 7)])
        ),
        *(transposed(x(2, 3, 4, 3), (2, 3, 3, 3), size, stride=2, padding="VALID") for size in [(7, 9), (8, 10)]),
        transposed(x(1, 3, 4, 3), (2, 2, 3, 3), (9, 4), stride=(3, 1)),
        transposed(x(1, 3, 4, 3), (2, 2, 3, 3), (4, 12), stride=(1, 3), padding="VALID"),
        transposed(x(2, 3, 3, 17), (9, 4, 4, 17), (6, 6), stride=2),
        transposed(x(1, 1, 1, 7), (3, 4, 4, 7), (4, 4), padding="VALID"),
        op("TRANSPOSE_CONV", [1, 3, 3, 3], live(3, 2, 2, 2), x(1, 3, 3, 2), Bias(3), **USUAL),
    ),
    *table(
        INT16_PER_CHANNEL,
        op(
            "CONV_2D",
            x(1, 3, 3, 2),
            Weights((3, 2, 2, 2)),
            Bias(3, dtype=np.int32),
            quantized_bias_type="INT32",
            **USUAL,
        ),
    ),
    *table(
        FLOAT,
        op("CONV_2D", x(1, 3, 3, 2), half(3, 2, 2, 2), half(3), **USUAL),
        op("DEPTHWISE_CONV_2D", x(1, 3, 3, 3), half(1, 2, 2, 3), half(3), depth_multiplier=1, **USUAL),
        op("TRANSPOSE_CONV", [1, 3, 3, 3], half(3, 2, 2, 2), x(1, 3, 3, 2), half(3), **USUAL),
    ),
]
