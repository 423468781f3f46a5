"""What each family of networks builds, and the seeded values that it is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

Shape = tuple[int, ...]


@dataclass
class Network:
    """`shape` is that of the input, without the batch. `state` holds the variables of a network that streams."""

    function: Callable[[tf.Tensor], tf.Tensor]
    shape: Shape
    state: tf.Module | None = None

    def trace(self, batch: int) -> tf.types.experimental.PolymorphicFunction:
        return tf.function(lambda x: self.function(x), input_signature=[tf.TensorSpec((batch, *self.shape), name="x")])


def draw(shape: Shape, seed: int = 1) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def samples(shape: Shape) -> Iterator[np.ndarray]:
    return (draw(shape, seed) for seed in range(1, 4))


def from_keras(model: keras.Model) -> Network:
    # Biases start at zero and gains at one, and the converters would drop both.
    for weight in model.trainable_weights:
        if not weight.name.endswith("kernel"):
            weight.assign(weight + draw(weight.shape) / 20)
    return Network(model, model.input_shape[1:])


class Weights:
    """Draws the constants of a network that is written without Keras. Each trace starts a new one."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(1)

    def kernel(self, shape: Shape, fan_in: int, gain: float = 1) -> np.ndarray:
        return np.float32(self.random.normal(0, gain / np.sqrt(fan_in), shape))

    def bias(self, channels: int) -> np.ndarray:
        return np.float32(self.random.uniform(-0.2, 0.2, channels))

    def conv(
        self, x: tf.Tensor, channels: int, size: int, stride: int = 1, padding: str = "SAME", gain: float = 1
    ) -> tf.Tensor:
        kernel = self.kernel((size, size, x.shape[-1], channels), size * size * x.shape[-1], gain)
        return tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, padding), self.bias(channels))
