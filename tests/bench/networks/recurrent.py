"""A classifier of sequences, with Keras's recurrent layers. The converter writes each as a WHILE loop."""

import keras
from keras import layers

from network import Network, from_keras


def build(cell: str, steps: int, features: int, units: list[int], bidirectional: bool = False) -> Network:
    y = x = keras.Input((steps, features), name="x")
    for depth, count in enumerate(units, 1):
        layer = getattr(layers, cell)(count, return_sequences=depth < len(units))
        y = (layers.Bidirectional(layer) if bidirectional else layer)(y)
    return from_keras(keras.Model(x, layers.Dense(10)(y)))
