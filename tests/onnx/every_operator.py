"""Writes a model with a bare node for each standard and com.microsoft operator, to ask which are supported."""

import sys

import onnx
from onnx import helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

from rows import MICROSOFT

# onnxruntime also defines a few operators of its own in the standard's domain.
schemas = [
    *onnx.defs.get_all_schemas(),
    *(each for each in get_all_operator_schema() if each.domain in ("", MICROSOFT)),
]
names = sorted({(schema.domain, schema.name) for schema in schemas})
nodes = [helper.make_node(name, [], [], domain=domain) for domain, name in names]
opsets = [helper.make_opsetid(domain, 1 if domain else onnx.defs.onnx_opset_version()) for domain in dict(names)]
model = helper.make_model(helper.make_graph(nodes, "operators", [], []), opset_imports=opsets)
helper.set_model_props(
    model, {"standard": " ".join(each.name for each in onnx.defs.get_all_schemas() if not each.domain)}
)
onnx.save(model, sys.argv[1])
