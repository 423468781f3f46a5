// Which operators a model uses, and which of them are supported.
#pragma once

#include <map>
#include <string>

#include "formats/onnx/lowering.h"

namespace tensorlane::onnx {

// The operator's type, after its domain unless that is the standard's. It is quoted unless it is a plain name.
std::string name_of(const proto::OperatorName& op);

// Names a node in messages.
std::string label_of(const proto::Node& node);

// The version of a domain. A function that names none has the model's.
int64_t opset_of(std::string_view domain, const proto::Opsets& opsets, const proto::Model& model);

// Gives the model's own function that a node calls, or null. A lowering of the same name comes first.
const proto::Function* find_function(const proto::Model& model, const proto::Node& node);

// Says why a node that calls no function is not supported, or gives nothing if it is. A reason may be empty.
std::optional<std::string> objection_to(const proto::Node& node, int64_t opset);

struct OperatorUse {
  size_t count = 0;
  std::optional<std::string> objection;
};

// Counts the nodes of the graph, its subgraphs and the functions that they call, by `name_of`.
std::map<std::string, OperatorUse> count_operators(const proto::Model& model);

// Throws one error that lists all the operators which are not supported.
void require_supported_operators(const proto::Model& model);

}  // namespace tensorlane::onnx
