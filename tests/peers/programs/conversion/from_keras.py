"""Converts small, seeded, untrained Keras models into ../models. Needs requirements-keras.txt."""

from collections.abc import Callable, Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

MODELS = Path(__file__).parent.parent / "models"
# As in ../converted.py.
VOCABULARY = 10

Layer = Callable[[keras.KerasTensor], keras.KerasTensor]


def chain(x: keras.KerasTensor, *steps: Layer) -> keras.KerasTensor:
    for step in steps:
        x = step(x)
    return x


def cnn(x: keras.KerasTensor) -> keras.KerasTensor:
    x = chain(x, layers.Conv2D(6, 3, padding="same"), layers.BatchNormalization(), layers.ReLU(), layers.MaxPool2D())
    return chain(x, layers.Conv2D(8, 3, activation="elu"), layers.Flatten(), layers.Dense(16), layers.Softmax())


def inverted_residual(x: keras.KerasTensor) -> keras.KerasTensor:
    wide = chain(
        x, layers.Conv2D(12, 1), layers.ReLU(6), layers.DepthwiseConv2D(3, padding="same", activation="hard_silu")
    )
    gate = chain(wide, layers.GlobalAveragePooling2D(keepdims=True), layers.Conv2D(12, 1, activation="sigmoid"))
    return chain(x + layers.Conv2D(4, 1)(wide * gate), layers.ZeroPadding2D(), layers.SeparableConv2D(5, 3, strides=2))


def conv1d(x: keras.KerasTensor) -> keras.KerasTensor:
    x = chain(x, layers.Conv1D(6, 3, padding="causal", dilation_rate=2), layers.LeakyReLU(), layers.AveragePooling1D(2))
    return chain(x, layers.Conv1DTranspose(4, 3, strides=2), layers.Cropping1D(), layers.PReLU())


def conv3d(x: keras.KerasTensor) -> keras.KerasTensor:
    x = chain(x, layers.Conv3D(4, 2, padding="same", activation="relu"), layers.Conv3D(3, 2, strides=2))
    return layers.Conv3DTranspose(2, 2, strides=2)(x)


def unet(x: keras.KerasTensor) -> keras.KerasTensor:
    down = layers.Conv2D(4, 3, strides=2, padding="same", activation="relu")(x)
    ups = [
        layers.UpSampling2D(),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.Conv2DTranspose(3, 3, 2, "same"),
    ]
    return layers.Conv2D(2, 1, activation="tanh")(layers.Concatenate()([x, *(up(down) for up in ups)]))


def normalizations(x: keras.KerasTensor) -> keras.KerasTensor:
    norms = [layers.GroupNormalization(2), layers.LayerNormalization(), layers.RMSNormalization()]
    return chain(x, *norms, layers.UnitNormalization())


def lstm(x: keras.KerasTensor) -> keras.KerasTensor:
    return chain(x, layers.LSTM(16, return_sequences=True), layers.Dense(3))


def gru(x: keras.KerasTensor) -> keras.KerasTensor:
    return chain(x, layers.GRU(6), layers.Dense(3))


def bidirectional(tokens: keras.KerasTensor) -> keras.KerasTensor:
    recurrent = layers.Bidirectional(layers.SimpleRNN(4, return_sequences=True))
    return chain(tokens, layers.Embedding(VOCABULARY, 4, mask_zero=True), recurrent)


def transformer(tokens: keras.KerasTensor) -> keras.KerasTensor:
    x = layers.Embedding(VOCABULARY, 8)(tokens)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True))
    return x + chain(x, layers.Dense(12, activation="gelu"), layers.Dense(8))


def embedding_bag(tokens: keras.KerasTensor) -> keras.KerasTensor:
    return chain(tokens, layers.Embedding(VOCABULARY, 104), layers.GlobalAveragePooling1D(), layers.Dense(10))


# The converter quantizes weights alone only from 1,024 elements up.
TABLE = [
    (cnn, (None, 12, 10, 3), "float32", ["float", "dynamic_range", "int8"]),
    (inverted_residual, (1, 6, 6, 4), "float32", ["float16", "int8"]),
    (conv1d, (2, 12, 3), "float32", ["float", "int8"]),
    (conv3d, (1, 4, 4, 4, 2), "float32", ["float"]),
    (unet, (1, 6, 8, 2), "float32", ["float", "int8", "int16"]),
    (normalizations, (2, 3, 3, 4), "float32", ["float"]),
    (lstm, (1, 5, 3), "float32", ["float", "dynamic_range"]),
    (gru, (2, 5, 3), "float32", ["float"]),
    (bidirectional, (2, 6), "int32", ["float"]),
    (transformer, (1, 5), "int32", ["float"]),
    (embedding_bag, (None, 4), "int32", ["dynamic_range"]),
]


def build(network: Layer, shape: tuple[int | None, ...], dtype: str) -> keras.Model:
    keras.backend.clear_session()
    keras.utils.set_random_seed(1)
    x = keras.Input(batch_shape=shape, dtype=dtype, name="x")
    model = keras.Model(x, network(x))
    # Biases start at zero and gains at one, and the converter would drop both.
    random = np.random.default_rng(1)
    model.set_weights([each + random.uniform(-0.2, 0.2, each.shape) for each in model.get_weights()])
    return model


def convert(model: keras.Model, shape: tuple[int | None, ...], dtype: str, form: str) -> bytes:
    def samples() -> Iterator[list[np.ndarray]]:
        random = np.random.default_rng(1)
        return ([random.uniform(-1, 1, [size or 1 for size in shape]).astype(dtype)] for _ in range(20))

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if form in ("int8", "int16"):
        sets = tf.lite.OpsSet
        wide = sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.target_spec.supported_ops = [sets.TFLITE_BUILTINS_INT8 if form == "int8" else wide]
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(form)
        converter.representative_dataset = samples
    return converter.convert()


if __name__ == "__main__":
    for network, shape, dtype, forms in TABLE:
        for form in forms:
            converted = convert(build(network, shape, dtype), shape, dtype, form)
            (MODELS / f"keras_{network.__name__}.{form}.tflite").write_bytes(converted)
