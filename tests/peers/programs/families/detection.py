"""TFLite_Detection_PostProcess: decodes an SSD's boxes, and suppresses those that overlap a better one."""

import numpy as np
from flatbuffers import flexbuffers

from programs.graph import Graph, Wire, constant, wire
from programs.program import Steps, program
from quantization import covering
from rows import Span

OPERATOR = "TFLite_Detection_PostProcess"
OPTIONS = {
    "max_detections": 6,
    "max_classes_per_detection": 1,
    "num_classes": 3,
    "nms_score_threshold": 0.1,
    "nms_iou_threshold": 0.4,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


def detect(
    graph: Graph,
    method: str,
    dtype: type,
    boxes: int = 24,
    background: bool = True,
    # Numbers after a box's first four are key points, which are ignored.
    coordinates: int = 4,
    # There are fewer detections than places for them.
    sparse: bool = False,
    **changes: object,
) -> Steps:
    def stored(span: Span) -> dict[str, object]:
        return {"dtype": dtype, "quantization": covering(*span, dtype) if dtype == np.uint8 else None}

    options = OPTIONS | ({"use_regular_nms": True} if method == "regular" else {}) | changes
    encodings = graph.input("boxes", 1, boxes, coordinates, **stored((-2, 3)))
    scores = graph.input("scores", 1, boxes, options["num_classes"] + background, span=(0, 1), **stored((0, 1)))
    anchors = np.hstack([graph.uniform(boxes, 2, span=(0.3, 0.7)), graph.uniform(boxes, 2, span=(0.3, 0.5))])
    places = options["max_detections"] * options["max_classes_per_detection"]
    *found, count = graph.emit(
        OPERATOR,
        [encodings, scores, constant(anchors, **stored((0, 1)))],
        [wire(1, places, 4), wire(1, places), wire(1, places), wire(1)],
        custom_options=bytes(flexbuffers.Dumps(options)),
    )
    # The regular method clears the places that it does not fill. The fast one leaves in them whatever was there.
    graph.returns(*([_first(graph, each, count) for each in found] if sparse and method == "fast" else found), count)
    return [graph.run(), graph.run(), *([graph.run(scores=np.zeros(scores.shape))] if sparse else [])]


def _first(graph: Graph, rows: Wire, count: Wire) -> Wire:
    end = graph.op("RESHAPE", graph.emit("CAST", [count], [wire(1, dtype=np.int32)])[0], np.int32([]), shape=())
    indices = graph.emit("RANGE", [0, end, 1], [wire(-1, dtype=np.int32)])[0]
    return graph.op("GATHER", rows, indices, axis=1, shape=(1, -1, *rows.shape[2:]))


EITHER = [
    {},
    {"background": False},
    {"coordinates": 6},
    {"num_classes": 1, "max_detections": 3},
    {"sparse": True, "nms_score_threshold": 0.93, "max_detections": 12},
    {"sparse": True, "nms_iou_threshold": 0.05, "max_detections": 30},
    {"nms_iou_threshold": 1.0},
    # In uint8, many scores are equal.
    {"boxes": 150, "num_classes": 7, "max_detections": 15},
]
ONE_METHOD = [
    ("fast", {"max_classes_per_detection": 2}),
    ("fast", {"max_classes_per_detection": 3, "use_regular_nms": False}),
    ("regular", {"detections_per_class": 1, "sparse": True}),
    ("regular", {"detections_per_class": 2}),
]

PROGRAMS = [
    program(OPERATOR, detect, method, dtype, **settings)
    for method, settings in [*((method, each) for method in ["fast", "regular"] for each in EITHER), *ONE_METHOD]
    for dtype in [np.float32, np.uint8]
]
