"""Removes the exporters' notes on each node, which hold stack traces with the paths of one computer."""

from pathlib import Path

import onnx


def strip(graph: onnx.GraphProto | onnx.FunctionProto) -> None:
    values = [*graph.input, *graph.output, *graph.initializer] if isinstance(graph, onnx.GraphProto) else []
    for part in [graph, *graph.node, *graph.value_info, *values]:
        part.ClearField("doc_string")
        part.ClearField("metadata_props")
    for attribute in (attribute for node in graph.node for attribute in node.attribute if attribute.HasField("g")):
        strip(attribute.g)


def save_stripped(model: onnx.ModelProto, path: Path) -> None:
    for graph in [model.graph, *model.functions]:
        strip(graph)
    onnx.save(model, path)
