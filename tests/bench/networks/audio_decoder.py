"""A streaming decoder in the style of SoundStream, which turns one frame of features into a frame of sound.

Each layer keeps its past in a variable. The wide stages are marked for int8, as quantization-aware training leaves
them, and the narrow ones stay float32.
"""

import numpy as np
import tensorflow as tf

from network import Network, Weights

DILATIONS = (1, 3, 9)
SLOPE = 0.3
# The range of the int8 activations.
LIMIT = 4


class Pass:
    """One trace of the decoder. Its tensors are [1, time, 1, channels]."""

    def __init__(self, state: tf.Module) -> None:
        self.state, self.weights, self.variables_used, self.is_int8 = state, Weights(), 0, False

    def variable(self, steps: int, channels: int) -> tf.Variable:
        if self.variables_used == len(self.state.pasts):
            self.state.pasts.append(tf.Variable(np.zeros((1, steps, 1, channels), np.float32), trainable=False))
        self.variables_used += 1
        return self.state.pasts[self.variables_used - 1]

    def rounded(self, x: tf.Tensor) -> tf.Tensor:
        return tf.quantization.fake_quant_with_min_max_args(x, -LIMIT, LIMIT) if self.is_int8 else x

    def kernel(self, shape: tuple[int, ...], fan_in: int, gain: float = 1) -> tf.Tensor:
        kernel = self.weights.kernel(shape, fan_in, gain)
        if not self.is_int8:
            return tf.constant(kernel)
        limit = float(np.abs(kernel).max())
        return tf.quantization.fake_quant_with_min_max_args(kernel, -limit, limit, narrow_range=True)

    def biased(self, x: tf.Tensor) -> tf.Tensor:
        return self.rounded(tf.nn.bias_add(x, self.weights.bias(x.shape[-1])))

    def activate(self, x: tf.Tensor) -> tf.Tensor:
        return self.rounded(tf.nn.leaky_relu(x, SLOPE))

    def with_past(self, x: tf.Tensor, steps: int) -> tf.Tensor:
        past = self.variable(steps, x.shape[-1])
        joined = self.rounded(tf.concat([self.rounded(past.read_value()), x], 1))
        past.assign(self.rounded(joined[:, -steps:]))
        return joined

    def conv(self, x: tf.Tensor, channels: int, size: int = 1, gain: float = 1) -> tf.Tensor:
        kernel = self.kernel((size, 1, x.shape[-1], channels), size * x.shape[-1], gain)
        return self.biased(tf.nn.conv2d(self.with_past(x, size - 1) if size > 1 else x, kernel, 1, "VALID"))

    def residual_unit(self, x: tf.Tensor, dilation: int) -> tf.Tensor:
        channels = x.shape[-1]
        y = tf.raw_ops.DepthwiseConv2dNative(
            input=self.with_past(self.activate(x), 2 * dilation),
            filter=self.kernel((3, 1, channels, 1), 3),
            strides=(1, 1, 1, 1),
            padding="VALID",
            dilations=(1, dilation, 1, 1),
        )
        y = self.activate(self.conv(self.biased(y), channels))
        return self.rounded(x + self.conv(y, channels, gain=0.5))

    def upsample(self, x: tf.Tensor, channels: int, stride: int) -> tf.Tensor:
        """The windows overlap by half, so the last one's tail is added to the next frame."""
        steps = x.shape[1] * stride
        kernel = self.kernel((2 * stride, 1, channels, x.shape[-1]), 2 * x.shape[-1], 1.3)
        y = tf.nn.conv2d_transpose(self.activate(x), kernel, (1, steps + stride, 1, channels), (stride, 1), "VALID")
        tail = self.variable(stride, channels)
        y = self.rounded(y) + tf.pad(tail.read_value(), [[0, 0], [0, steps], [0, 0], [0, 0]])
        tail.assign(y[:, steps:])
        return y[:, :steps] + self.weights.bias(channels)


def build(features: int, widths: list[int], strides: list[int], int8_stages: int) -> Network:
    """A stage has a width and a stride. The last stride goes from the last stage to the samples."""
    state = tf.Module()
    state.pasts = []

    def decode(frame: tf.Tensor) -> tf.Tensor:
        layers = Pass(state)
        y = layers.conv(frame[:, :, None], 2 * widths[0], 3)
        for stage, (width, stride) in enumerate(zip(widths, strides[:-1], strict=True)):
            layers.is_int8 = stage < int8_stages
            y = layers.rounded(layers.upsample(layers.rounded(y), width, stride))
            for dilation in DILATIONS:
                y = layers.residual_unit(y, dilation)
        return tf.reshape(layers.upsample(y, 1, strides[-1]), (1, -1))

    # An eager call makes the variables, and fills them as if the stream had been running.
    decode(tf.zeros((1, 1, features)))
    return Network(decode, (1, features), state)
