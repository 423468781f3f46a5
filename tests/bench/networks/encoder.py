"""A transformer encoder, which takes embedded tokens."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from network import Network, from_keras


def gelu(x: tf.Tensor) -> tf.Tensor:
    """As PyTorch exports it. Keras's own uses erfc, which ONNX lacks."""
    return 0.5 * x * (1 + tf.math.erf(x / np.float32(np.sqrt(2))))


def build(tokens: int, width: int, heads: int, hidden: int, blocks: int) -> Network:
    y = x = keras.Input((tokens, width), name="x")
    for _ in range(blocks):
        y = layers.LayerNormalization()(y + layers.MultiHeadAttention(heads, width // heads)(y, y))
        y = layers.LayerNormalization()(y + layers.Dense(width)(layers.Dense(hidden, activation=gelu)(y)))
    return from_keras(keras.Model(x, y))
