"""A detector in the style of YOLOv8, with its normalizations folded as in an export. It gives boxes and scores."""

import numpy as np
import tensorflow as tf

from network import Network, Weights

# A box's distance to each side is a distribution over this many cells.
BINS = 16
STRIDES = (8, 16, 32)
# With this gain the values neither grow nor fade from layer to layer.
GAIN = 1.5


def conv_silu(weights: Weights, x: tf.Tensor, channels: int, size: int, stride: int = 1) -> tf.Tensor:
    if stride == 1:
        y = weights.conv(x, channels, size, gain=GAIN)
    else:
        # PyTorch pads both sides, which "SAME" does not at this stride.
        y = weights.conv(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), channels, size, stride, "VALID", GAIN)
    return y * tf.sigmoid(y)


def c2f(weights: Weights, x: tf.Tensor, channels: int, repeats: int, residual: bool) -> tf.Tensor:
    """Half of the channels go through a chain of bottlenecks, and every link of the chain is kept."""
    half = channels // 2
    y = conv_silu(weights, x, channels, 1)
    # tf2onnx would leave transposes around a split.
    parts = [y[:, :, :, :half], y[:, :, :, half:]]
    for _ in range(repeats):
        y = conv_silu(weights, conv_silu(weights, parts[-1], half, 3), half, 3)
        parts.append(parts[-1] + y if residual else y)
    return conv_silu(weights, tf.concat(parts, -1), channels, 1)


def sppf(weights: Weights, x: tf.Tensor) -> tf.Tensor:
    """A pyramid of poolings, each taken of the one before."""
    parts = [conv_silu(weights, x, x.shape[-1] // 2, 1)]
    for _ in range(3):
        parts.append(tf.nn.max_pool2d(parts[-1], 5, 1, "SAME"))
    return conv_silu(weights, tf.concat(parts, -1), x.shape[-1], 1)


def backbone(weights: Weights, image: tf.Tensor, width: int) -> list[tf.Tensor]:
    levels = [conv_silu(weights, image, width, 3, 2)]
    for repeats in (1, 2, 2, 1):
        channels = 2 * levels[-1].shape[-1]
        levels.append(c2f(weights, conv_silu(weights, levels[-1], channels, 3, 2), channels, repeats, residual=True))
    return [*levels[-3:-1], sppf(weights, levels[-1])]


def neck(weights: Weights, fine: tf.Tensor, middle: tf.Tensor, coarse: tf.Tensor) -> list[tf.Tensor]:
    def merge(level: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
        if other.shape[1] < level.shape[1]:
            other = tf.image.resize(other, level.shape[1:3], "nearest")
        else:
            other = conv_silu(weights, other, other.shape[-1], 3, 2)
        return c2f(weights, tf.concat([other, level], -1), level.shape[-1], 1, residual=False)

    middle = merge(middle, coarse)
    fine = merge(fine, middle)
    middle = merge(middle, fine)
    return [fine, middle, merge(coarse, middle)]


def predict(weights: Weights, level: tf.Tensor, classes: int) -> tf.Tensor:
    """Gives [batch, 4 * BINS + classes, cells]."""
    branches = []
    for channels in (4 * BINS, classes):
        hidden = max(channels, 4 * BINS)
        branches.append(weights.conv(conv_silu(weights, conv_silu(weights, level, hidden, 3), hidden, 3), channels, 1))
    return tf.reshape(tf.transpose(tf.concat(branches, -1), (0, 3, 1, 2)), (level.shape[0], 4 * BINS + classes, -1))


def decode(predictions: tf.Tensor, size: int) -> tf.Tensor:
    """Gives each cell's centre and extent, as shares of the image, and then its scores."""
    grids = [np.mgrid[: size // stride, : size // stride][::-1].reshape(2, -1) + 0.5 for stride in STRIDES]
    centres = np.float32(np.concatenate(grids, -1))
    scales = np.float32(np.repeat(STRIDES, [grid.shape[1] for grid in grids]) / size)
    sides, logits = tf.split(predictions, [4 * BINS, predictions.shape[1] - 4 * BINS], 1)
    shares = tf.nn.softmax(tf.transpose(tf.reshape(sides, (sides.shape[0], 4, BINS, -1)), (0, 1, 3, 2)))
    means = tf.nn.conv2d(shares, np.arange(BINS, dtype=np.float32).reshape(1, 1, BINS, 1), 1, "VALID")
    before, after = tf.split(tf.reshape(means, means.shape[:3]), 2, 1)
    low, high = centres - before, centres + after
    return tf.concat([tf.concat([(low + high) / 2, high - low], 1) * scales, tf.sigmoid(logits)], 1)


def build(size: int, width: int, classes: int) -> Network:
    def detect(image: tf.Tensor) -> tf.Tensor:
        weights = Weights()
        levels = neck(weights, *backbone(weights, image, width))
        return decode(tf.concat([predict(weights, level, classes) for level in levels], -1), size)

    return Network(detect, (size, size, 3))
