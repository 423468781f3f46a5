"""
Converts models that keep TensorFlow's lists of tensors into ../models. Needs requirements-keras.txt.

LiteRT has no kernels for those, so the answers of Keras and of TensorFlow go into an .npz beside each model.
"""

from collections.abc import Callable, Sequence
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from from_keras import MODELS, VOCABULARY, build, chain

ops = tf.raw_ops
FLOAT = {"element_dtype": tf.float32}
ANY_RANK = -1


def free_batch(x: keras.KerasTensor) -> keras.KerasTensor:
    return chain(x, layers.LSTM(4), layers.Dense(2))


def stacked(x: keras.KerasTensor) -> keras.KerasTensor:
    backwards = layers.SimpleRNN(3, return_sequences=True, go_backwards=True)
    return chain(x, layers.GRU(4, return_sequences=True), backwards, layers.LSTM(2, return_sequences=True))


def masked_tokens(tokens: keras.KerasTensor) -> keras.KerasTensor:
    both_ways = layers.Bidirectional(layers.LSTM(3, return_sequences=True))
    return chain(tokens, layers.Embedding(VOCABULARY, 4, mask_zero=True), both_ways, layers.GRU(2, go_backwards=True))


def with_states(x: keras.KerasTensor) -> keras.KerasTensor:
    _, *states = layers.LSTM(3, return_state=True)(x)
    return layers.RNN(layers.LSTMCell(3), return_sequences=True)(x, initial_state=states)


def running_sums(x: tf.Tensor) -> tf.Tensor:
    """Sets each item from the one before, in a loop."""
    rows = ops.TensorListFromTensor(tensor=x, element_shape=[-1, 3])
    for i in tf.range(1, ops.TensorListLength(input_handle=rows)):
        get = partial(ops.TensorListGetItem, input_handle=rows, element_shape=ANY_RANK, **FLOAT)
        rows = ops.TensorListSetItem(input_handle=rows, index=i, item=get(index=i) + get(index=i - 1))
    return ops.TensorListStack(input_handle=rows, element_shape=ANY_RANK, **FLOAT)


def growing(x: tf.Tensor) -> tf.Tensor:
    """Sets every other item of an array that starts empty."""
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for i in tf.range(tf.shape(x)[0]):
        array = array.write(2 * i, x[i] * 2)
    return array.stack()


def pushed_and_popped(x: tf.Tensor) -> tf.Tensor:
    stack = ops.EmptyTensorList(element_shape=[-1, 3], max_num_elements=-1, **FLOAT)
    for i in tf.range(tf.shape(x)[0]):
        stack = ops.TensorListPushBack(input_handle=stack, tensor=x[i])
    total = x[0]
    while ops.TensorListLength(input_handle=stack) > 0:
        stack, top = ops.TensorListPopBack(input_handle=stack, element_shape=ANY_RANK, **FLOAT)
        total = tf.ensure_shape(total / 2 + top, [None, 3])
    return total


def rearranged(x: tf.Tensor) -> tf.Tensor:
    count = tf.shape(x)[0]
    rows = ops.TensorListScatterV2(tensor=x, indices=tf.range(count) * 2, element_shape=[-1, 3], num_elements=-1)
    rows = ops.TensorListScatterIntoExistingList(input_handle=rows, tensor=-x[:1], indices=[2 * count - 1])
    rows = ops.TensorListResize(input_handle=rows, size=2 * count + 3)
    picked = ops.TensorListGather(input_handle=rows, indices=[2 * count - 1, 0, 2], element_shape=ANY_RANK, **FLOAT)
    whole = ops.TensorListStack(input_handle=rows, element_shape=ANY_RANK, **FLOAT)
    rows = ops.TensorListFromTensor(tensor=whole, element_shape=[-1, 3])
    joined, sizes = ops.TensorListConcatV2(
        input_handle=rows, element_shape=[-1, 3], leading_dims=tf.zeros(0, tf.int64), **FLOAT
    )
    return tf.concat([tf.reshape(picked, [-1]), tf.reshape(joined, [-1]), tf.cast(sizes, tf.float32)], 0)


def unset(x: tf.Tensor) -> tf.Tensor:
    """Reads a list of which no item is set."""
    rows = ops.TensorListReserve(element_shape=[tf.shape(x)[1], -1], num_elements=1, **FLOAT)
    rows = ops.TensorListResize(input_handle=rows, size=tf.shape(x)[0])
    pattern = ops.TensorListElementShape(input_handle=rows, shape_type=tf.int32)
    zeros = ops.TensorListStack(input_handle=rows, element_shape=[-1, 3], **FLOAT)
    return x + zeros + tf.cast(pattern[0] * pattern[1], tf.float32)


def integers(tokens: tf.Tensor) -> tf.Tensor:
    """Items that are scalars, and that a branch sets."""
    array = tf.TensorArray(tf.int32, tf.shape(tokens)[0])
    for i in tf.range(tf.shape(tokens)[0]):
        if i % 3 != 1:
            array = array.write(i, tf.reduce_sum(tokens[i]))
    return array.stack()


# The form "flex" has Flex operators, and "lists" has LiteRT's own.
NETWORKS = [
    (free_batch, (None, 6, 3), "float32", ["flex"]),
    (stacked, (None, None, 3), "float32", ["flex", "lists"]),
    (masked_tokens, (None, None), "int32", ["flex"]),
    (with_states, (None, None, 2), "float32", ["flex"]),
]
FUNCTIONS = [
    (running_sums, (None, None, 3), "float32", ["flex", "lists"]),
    (growing, (None, None, 3), "float32", ["flex", "lists"]),
    (pushed_and_popped, (None, None, 3), "float32", ["flex", "lists"]),
    (rearranged, (None, None, 3), "float32", ["flex"]),
    (unset, (None, None, 3), "float32", ["flex"]),
    (integers, (None, None), "int32", ["flex"]),
]
# For each run, the sizes that a model leaves free.
SIZES = [(1, 5), (3, 7), (2, 1), (5, 2)]


def write(
    name: str, converter: tf.lite.TFLiteConverter, answer: Callable, shape: Sequence[int | None], dtype: str
) -> None:
    if name.endswith(".flex"):
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    else:
        converter.allow_custom_ops = converter.legalize_custom_tensor_list_ops = True
    converter._experimental_lower_tensor_list_ops = False
    (MODELS / f"{name}.tflite").write_bytes(converter.convert())

    random, arrays = np.random.default_rng(1), []
    for sizes in map(iter, SIZES):
        x = random.uniform(-1, 1, [size or next(sizes) for size in shape])
        # A third of the tokens are 0, which a mask hides.
        x = (x if dtype == "float32" else np.maximum(0, (x + 1 / 3) * VOCABULARY * 0.7)).astype(dtype)
        arrays += [x, np.asarray(answer(tf.constant(x)))]
    np.savez_compressed(MODELS / f"{name}.npz", *arrays)


if __name__ == "__main__":
    for network, shape, dtype, forms in NETWORKS:
        model = build(network, shape, dtype)
        for form in forms:
            converter = tf.lite.TFLiteConverter.from_keras_model(model)
            write(f"keras_{network.__name__}.{form}", converter, model, shape, dtype)
    for function, shape, dtype, forms in FUNCTIONS:
        traced = tf.function(function).get_concrete_function(tf.TensorSpec(shape, dtype, "x"))
        for form in forms:
            converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module())
            write(f"tensorflow_{function.__name__}.{form}", converter, traced, shape, dtype)
