"""Files that must not load, under the word that the error must have."""

from collections.abc import Iterator

import numpy as np
from circle_schema import circle

from writer import Type, Writer, table

X = np.zeros((1, 32), np.float32)


def layer(size: int = 2048, weights_format: int = 0, **fields: object) -> bytes:
    w = Writer()
    inputs = [w.input(X), w.stored(bytes(size), (16, 32), **fields), -1]
    w.apply("FULLY_CONNECTED", inputs, (1, 16), "FullyConnectedOptions", weightsFormat=weights_format)
    return w.finish()


def refused() -> Iterator[tuple[str, bytes]]:
    for name in ["ATTENTION", "BCQ_FULLY_CONNECTED", "BCQ_GATHER", "RUN_MODEL"]:
        w = Writer()
        w.apply(name, [w.input(X)], X.shape)
        yield name, w.finish()
    for name, size in [("GGML_Q4_1", 320), ("GGML_Q8_1", 576), ("MXFP4", 256), ("MXINT8", 512)]:
        yield name, layer(size, type=getattr(Type, name))
    yield "HUFFMAN", layer(compressionType=circle.CompressionType.CompressionType.HUFFMAN)
    formats = circle.FullyConnectedOptionsWeightsFormat.FullyConnectedOptionsWeightsFormat
    yield "SHUFFLED16x1FLOAT32", layer(weights_format=formats.SHUFFLED16x1FLOAT32)
    tag = circle.QuantizationDetails.QuantizationDetails.MXQuantization
    quantization = table("QuantizationParameters", detailsType=tag, details=table("MXQuantization", axis=1))
    yield "MXQuantization", layer(512, type=Type.INT8, quantization=quantization)

    # Either axis could be the channels.
    w = Writer(channels_first=True)
    ones = w.constant(np.ones(4, np.float32))
    w.apply("INSTANCE_NORM", [w.input(np.zeros((1, 4, 4, 4), np.float32)), ones, ones], (1, 4, 4, 4))
    yield "CHANNELS_FIRST", w.finish()
