#pragma once

#include <vector>

#include "formats/onnx/proto.h"

namespace tensorlane::onnx {

// Gives the nodes so that each comes after those that it reads from, and otherwise in the file's order. The standard
// asks for that, but onnxruntime sorts for itself, and its own tools write files that rely on it.
std::vector<const proto::Node*> sorted_nodes(const proto::Graph& graph);

}  // namespace tensorlane::onnx
