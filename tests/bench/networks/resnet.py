"""ResNet-50."""

import keras
from keras import layers

from network import Network, draw, from_keras


def build() -> Network:
    x = keras.Input((224, 224, 3), name="x")
    model = keras.applications.ResNet50(weights=None, input_tensor=x, classifier_activation=None)
    # Untrained normalizations would let the values grow with each block. One batch gives them their statistics.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0
            layer.gamma.assign(layer.gamma * (0.2 if layer.name.endswith("_3_bn") else 1))
    model(draw((4, 224, 224, 3)), training=True)
    return from_keras(model)
