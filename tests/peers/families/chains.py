"""Short chains that a runtime may fuse, and near misses that it must not."""

from rows import FLOAT, INT8_PER_CHANNEL, UINT8, Bias, Node, Weights, const, move, op, table, x

TYPES = FLOAT + INT8_PER_CHANNEL + UINT8
BORDER = [[0, 0], [1, 1], [0, 1], [0, 0]]
# Below zero, so that a pool which skips the border differs from one that sees its zeros.
NEGATIVE = (-5, -1)
LOUD = (-8, 9)


def readers(padded: Node, channels: int = 2, padding: str = "VALID", stride: int = 1) -> list[Node]:
    geometry = {"padding": padding, "stride": stride}
    return [
        op("CONV_2D", padded, Weights((2, 2, 2, channels)), Bias(2), **geometry),
        op(
            "DEPTHWISE_CONV_2D", padded, Weights((1, 2, 2, channels), 3), Bias(channels), depth_multiplier=1, **geometry
        ),
        move("MAX_POOL_2D", padded, window=2, **geometry),
        move("AVERAGE_POOL_2D", padded, window=2, **geometry),
    ]


def producers(**settings: object) -> list[Node]:
    image = x(1, 3, 3, 2, span=LOUD)
    geometry = {"padding": "SAME", "stride": 1, **settings}
    return [
        op("CONV_2D", image, Weights((2, 2, 2, 2)), Bias(2), **geometry),
        op("DEPTHWISE_CONV_2D", image, Weights((1, 2, 2, 2), 3), Bias(2), depth_multiplier=1, **geometry),
        op("FULLY_CONNECTED", x(4, 3, span=LOUD), Weights((5, 3)), Bias(5), **settings),
        op("ADD", image, x(2), **settings),
        op("MUL", image, x(1, 3, 3, 2), **settings),
        move("MAX_POOL_2D", image, window=(1, 2), **geometry),
        move("AVERAGE_POOL_2D", image, window=(1, 2), **geometry),
    ]


ROWS = table(
    TYPES,
    *readers(move("PAD", x(1, 2, 3, 2, span=NEGATIVE), BORDER)),
    *readers(move("PAD", x(1, 2, 3, 2, span=NEGATIVE), BORDER, exposed=True)),
    *readers(move("PAD", x(2, 5, 6, 2), BORDER), stride=2),
    *readers(move("PAD", x(1, 5, 4, 2), BORDER), padding="SAME", stride=2),
    *readers(move("PAD", x(1, 3, 3, 2), [[0, 0], [3, 0], [0, 4], [0, 0]])),
    *readers(move("PAD", x(1, 3, 3, 2), [[0, 0], [1, 1], [1, 1], [0, 1]]), channels=3),
    *readers(move("PAD", x(1, 3, 3, 2), [[1, 0], [1, 1], [1, 1], [0, 0]])),
    *readers(move("PADV2", x(1, 2, 3, 2), BORDER, const())),
    *(move("RELU", each) for each in [*producers(), *producers(exposed=True)]),
    *(move("RELU6", each) for each in producers()),
    *(move("RELU", each) for each in producers(activation="RELU_N1_TO_1")),
    *(move("RELU_N1_TO_1", each) for each in producers(activation="RELU6")),
    # A coarser output than the middle tensor: the fused operator would have to requantize.
    *(op("RELU", each, scale=5) for each in producers()),
)
