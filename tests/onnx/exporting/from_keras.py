"""Exports small, untrained Keras networks with tf2onnx: `from_keras.py FOLDER [NAME...]`."""

import sys
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import KerasTensor, layers, ops

from stripping import save_stripped

Network = Callable[[KerasTensor], KerasTensor]


def chain(x: KerasTensor, *steps: Network) -> KerasTensor:
    for step in steps:
        x = step(x)
    return x


def resnet(x: KerasTensor) -> KerasTensor:
    x = chain(x, layers.ZeroPadding2D(2), layers.Conv2D(8, 5, 2), layers.MaxPooling2D(3, 2, "same"))
    branch = chain(x, layers.BatchNormalization(), layers.ReLU(), layers.Conv2D(8, 3, padding="same"))
    return chain(x + branch, layers.GlobalAveragePooling2D(), layers.Dense(10, "softmax"))


def mobilenet(x: KerasTensor) -> KerasTensor:
    x = chain(
        x, layers.Rescaling(0.5, 0.1), layers.Conv2D(8, 3, 2, "same"), layers.BatchNormalization(), layers.ReLU(6)
    )
    x = layers.DepthwiseConv2D(3, padding="same", depth_multiplier=2, activation="hard_silu")(x)
    gate = chain(x, layers.GlobalAveragePooling2D(keepdims=True), layers.Conv2D(16, 1, activation="hard_sigmoid"))
    return chain(x * gate, layers.GlobalMaxPooling2D(), layers.Dense(10))


def inception(x: KerasTensor) -> KerasTensor:
    separable = layers.SeparableConv2D(4, 3, padding="same", activation="selu")
    dilated = layers.Conv2D(4, 3, padding="same", dilation_rate=2, activation="elu")
    branches = [separable(x), dilated(x), layers.AveragePooling2D(3, 1, "same")(x)]
    return chain(layers.Concatenate()(branches), layers.Cropping2D(1), layers.Conv2D(3, (1, 5)))


def unet(x: KerasTensor) -> KerasTensor:
    skip = chain(x, layers.Conv2D(8, 3, padding="same"), layers.GroupNormalization(2), layers.LeakyReLU())
    deep = chain(skip, layers.MaxPooling2D(4), layers.Conv2DTranspose(4, 3, 2, "same"))
    deep = layers.UpSampling2D(interpolation="bilinear")(deep)
    return layers.Conv2D(2, 1, activation="sigmoid")(layers.Concatenate()([skip, deep]))


def upscaler(x: KerasTensor) -> KerasTensor:
    x = ops.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "reflect")
    shuffle = layers.Lambda(lambda each: tf.nn.depth_to_space(each, 2))
    return chain(x, layers.Conv2D(8, 3), layers.PReLU(shared_axes=[1, 2]), shuffle, layers.UpSampling2D())


def video(x: KerasTensor) -> KerasTensor:
    x = chain(x, layers.Conv3D(4, 3, padding="same", activation="softplus"), layers.MaxPooling3D((1, 2, 2)))
    return chain(x, layers.GlobalAveragePooling3D(), layers.Dense(5))


def conv_lstm(x: KerasTensor) -> KerasTensor:
    return layers.ConvLSTM2D(3, 3, padding="same")(x)


def lstm(x: KerasTensor) -> KerasTensor:
    return chain(x, layers.LSTM(8, return_sequences=True), layers.LSTM(6), layers.Dense(2))


def gru(x: KerasTensor) -> KerasTensor:
    both = layers.Bidirectional(layers.GRU(6, return_sequences=True))
    return chain(x, layers.Embedding(16, 8, mask_zero=True), both, layers.SimpleRNN(4))


def transformer(x: KerasTensor) -> KerasTensor:
    x = layers.Embedding(16, 8)(x)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    return layers.LayerNormalization()(x + chain(x, layers.Dense(16, "silu"), layers.Dense(8)))


def wavenet(x: KerasTensor) -> KerasTensor:
    for rate in (1, 2, 4):
        signal, gate = ops.split(layers.Conv1D(8, 2, padding="causal", dilation_rate=rate)(x), 2, -1)
        x = x + ops.tanh(signal) * ops.sigmoid(gate)
    return chain(x, layers.AveragePooling1D(2), layers.Conv1DTranspose(2, 4, 2))


def recommender(x: KerasTensor) -> KerasTensor:
    user, item = (layers.UnitNormalization()(layers.Embedding(16, 8)(x[:, column])) for column in (0, 1))
    features = [layers.Dot(1)([user, item]), ops.one_hot(x[:, 2], 16), ops.maximum(user, item)]
    return ops.top_k(layers.Dense(8)(layers.Concatenate()(features)), 3)[0]


IMAGE = ((None, None, 3), "float32")
SERIES = ((None, 4), "float32")
TOKENS = ((None,), "int32")

# Each one's shape, without the batch, its type and its opset.
NETWORKS = {
    resnet: (*IMAGE, 9),
    mobilenet: (*IMAGE, 13),
    inception: (*IMAGE, 11),
    unet: (*IMAGE, 15),
    upscaler: (*IMAGE, 12),
    video: ((4, None, None, 2), "float32", 15),
    conv_lstm: ((None, 6, 6, 2), "float32", 15),
    lstm: (*SERIES, 13),
    gru: (*TOKENS, 18),
    transformer: (*TOKENS, 17),
    wavenet: (*SERIES, 14),
    recommender: ((3,), "int32", 16),
}


def export(network: Network, folder: str) -> None:
    shape, dtype, opset = NETWORKS[network]
    keras.utils.set_random_seed(0)
    x = keras.Input(shape, dtype=dtype)
    model = keras.Model(x, network(x))
    # Biases and statistics start as zeros and ones, which would hide their omission.
    for weight in model.weights:
        weight.assign(weight + np.random.uniform(-0.2, 0.2, weight.shape).astype(np.float32))
    signature = [tf.TensorSpec(x.shape, dtype, "x")]
    proto, _ = tf2onnx.convert.from_function(tf.function(lambda each: model(each)), signature, opset)
    save_stripped(proto, Path(folder, f"keras_{network.__name__}.onnx"))


if __name__ == "__main__":
    for wanted in NETWORKS:
        if wanted.__name__ in sys.argv[2:] or not sys.argv[2:]:
            export(wanted, sys.argv[1])
