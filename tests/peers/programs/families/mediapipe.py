"""MediaPipe's pooling and landmark operators, in the versions that its models carry."""

import struct
from array import array

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from programs.graph import Graph, Wire, like, wire
from programs.piecewise import Piecewise
from programs.program import Steps, program
from rows import Shape


def _pool_options(window: Shape, stride: Shape, same: bool, activation: str = "NONE") -> bytes:
    """A C struct, with widths before heights. The padding is 1 for SAME and 2 for VALID; the last four are unused."""
    code = getattr(schema.ActivationFunctionType, activation)
    return struct.pack("<6i16x", 1 if same else 2, *stride[::-1], *window[::-1], code)


def _pool(graph: Graph, x: Wire, window: Shape, stride: Shape, same: bool, activation: str = "NONE") -> list[Wire]:
    height, width = ((np.array(x.shape[1:3]) - (1 if same else window)) // stride + 1).tolist()
    outputs = [wire(x.shape[0], height, width, x.shape[3]) for _ in range(2)]
    return graph.emit(
        "MaxPoolingWithArgmax2D", [x], outputs, custom_options=_pool_options(window, stride, same, activation)
    )


def pool(
    graph: Graph,
    shape: Shape = (1, 4, 6, 3),
    window: Shape = (2, 2),
    stride: Shape = (2, 2),
    same: bool = True,
    activation: str = "NONE",
) -> Steps:
    graph.returns(*_pool(graph, graph.input("x", *shape, span=(-9, 7)), window, stride, same, activation))
    # Of equal values, the first is chosen.
    return [graph.run(), graph.run(x=graph.random.integers(-1, 1, shape))]


def unpool(graph: Graph, shape: Shape = (1, 4, 6, 3), window: Shape = (2, 2), same: bool = True) -> Steps:
    x = graph.input("x", *shape)
    values, indices = _pool(graph, x, window, window, same)
    options = _pool_options(window, window, same)
    graph.returns(*graph.emit("MaxUnpooling2D", [graph.op("NEG", values), indices], [like(x)], custom_options=options))
    return [graph.run(), graph.run()]


def _second_version(graph: Graph, name: str, operands: list[Wire], output: Wire, **options: object) -> Wire:
    packed = bytes(flexbuffers.Dumps(options)) if options else None
    return graph.emit(name, operands, [output], custom_options=packed, operator_version=2)[0]


def _crop_matrix(graph: Graph, landmarks: Wire, subset: Shape = (0, 2, 3, 6), **changes: object) -> Wire:
    options = {
        "subset_idxs": array("i", subset),
        "left_rotation_idx": 1,
        "right_rotation_idx": 4,
        "target_rotation_radians": 0.0,
        "output_height": 4,
        "output_width": 5,
        "scale_x": 1.5,
        "scale_y": 1.25,
    }
    return _second_version(graph, "Landmarks2TransformMatrix", [landmarks], wire(1, 4, 4), **options | changes)


def _sample(graph: Graph, image: Wire, matrix: Wire, height: int, width: int) -> Wire:
    output = wire(1, height, width, image.shape[3])
    options = {"output_height": height, "output_width": width}
    return _second_version(graph, "TransformTensorBilinear", [image, matrix], output, **options)


def crop_matrix(graph: Graph, **settings: object) -> Steps:
    graph.returns(_crop_matrix(graph, graph.input("landmarks", 1, 7, 3, span=(0, 9)), **settings))
    return [graph.run() for _ in range(5)]


def sample(graph: Graph, shape: Shape, size: Shape) -> Steps:
    """The first matrices land exactly on pixels and on the image's edges. The last one looks partly outside."""
    graph.returns(_sample(graph, graph.input("image", *shape), graph.input("matrix", 1, 4, 4), *size))
    rows = [(1, 0, 0, 0, 1, 0), (0.5, 0, 0.25, 0, 0.5, 0.25), (0.9, -0.31, 0.73, 0.43, 1.1, -0.57)]
    return [graph.run(matrix=[[[a, b, 7, x], [c, d, 7, y], [0, 0, 1, 0], [0, 0, 0, 1]]]) for a, b, x, c, d, y in rows]


def move(graph: Graph, dimensions: int) -> Steps:
    points, matrix = graph.input("landmarks", 1, 5, dimensions), graph.input("matrix", 1, 4, 4)
    graph.returns(_second_version(graph, "TransformLandmarks", [points, matrix], like(points)))
    return [graph.run(), graph.run()]


def attend(graph: Graph) -> Steps:
    """As in the face mesh: crops around some landmarks, and takes points of the crop back to the image."""
    matrix = _crop_matrix(graph, graph.input("landmarks", 1, 7, 3, span=(2, 7)))
    points = graph.input("points", 1, 3, 2)
    crop = _sample(graph, graph.input("image", 1, 9, 9, 2), matrix, 4, 5)
    graph.returns(crop, _second_version(graph, "TransformLandmarks", [points, matrix], like(points)))
    return [graph.run(), graph.run()]


POOLS = [
    {},
    {"shape": (2, 5, 7, 5)},
    {"shape": (1, 5, 7, 2), "same": False},
    {"window": (3, 3), "stride": (1, 1)},
    {"window": (2, 3), "stride": (1, 2), "same": False},
    {"activation": "RELU6"},
]
UNPOOLS = [{}, {"shape": (2, 4, 6, 5), "window": (2, 3)}, {"shape": (1, 6, 2, 1), "window": (3, 1), "same": False}]
CROPS = [{}, {"subset": (5, 1, 2)}, {"target_rotation_radians": 1.5}, {"output_height": 16, "scale_x": 0.5}]
SAMPLES = [((1, 4, 5, 3), (5, 6)), ((1, 6, 6, 9), (3, 2)), ((1, 2, 3, 1), (4, 7))]

PROGRAMS = [
    each.on(Piecewise)
    for each in [
        *(program("MaxPoolingWithArgmax2D", pool, **settings) for settings in POOLS),
        *(program("MaxUnpooling2D", unpool, **settings) for settings in UNPOOLS),
        *(program("Landmarks2TransformMatrix", crop_matrix, **settings) for settings in CROPS),
        *(program("TransformTensorBilinear", sample, shape=shape, size=size) for shape, size in SAMPLES),
        *(program("TransformLandmarks", move, dimensions) for dimensions in [2, 3]),
        program("TransformLandmarks", attend),
    ]
]
