"""Fourfold super-resolution with residual dense blocks, as in ESRGAN. Every layer is a dense 3x3 convolution."""

import tensorflow as tf

from network import Network, Weights

SLOPE = 0.2
RESIDUAL_SCALE = 0.2


def dense_block(weights: Weights, x: tf.Tensor, growth: int) -> tf.Tensor:
    features = [x]
    for _ in range(4):
        features.append(tf.nn.leaky_relu(weights.conv(tf.concat(features, -1), growth, 3), SLOPE))
    return x + RESIDUAL_SCALE * weights.conv(tf.concat(features, -1), x.shape[-1], 3)


def build(size: list[int], width: int, growth: int, blocks: int) -> Network:
    def upscale(image: tf.Tensor) -> tf.Tensor:
        weights = Weights()
        y = first = weights.conv(image, width, 3)
        for _ in range(blocks):
            y = dense_block(weights, y, growth)
        y = first + weights.conv(y, width, 3)
        for _ in range(2):
            y = tf.image.resize(y, (2 * y.shape[1], 2 * y.shape[2]), "nearest")
            y = tf.nn.leaky_relu(weights.conv(y, width, 3), SLOPE)
        return weights.conv(y, 3, 3)

    return Network(upscale, (*size, 3))
