"""Each runtime has its own generator, so these rows leave nothing to chance."""

import numpy as np

from rows import given, op, row, x

ROWS = [
    row(op("Dropout", x(5), ratio=0.5), opset=7),
    op("Dropout", x(5), 0.5, outputs=2),
    row(op("Dropout", x(5), 0.5, np.bool_(True)), error="unsupported-operator"),
    op("RandomUniform", shape=[2, 3], low=2.0, high=2.0),
    op("RandomUniformLike", x(4), low=-1.0, high=-1.0),
    row(op("RandomNormal", shape=[3], mean=2.0, scale=0.0), source=lambda: np.float32([2, 2, 2])),
    row(op("RandomNormalLike", x(2), mean=3.0, scale=0.0), source=lambda a: np.full_like(a, 3)),
    row(op("Bernoulli", given(np.float32([0, 1, 1, 0]))), source=lambda a: a),
    row(op("Multinomial", given(np.float32([[-99, 99, -99], [99, -99, -99]])), sample_size=3), opset=7),
]
