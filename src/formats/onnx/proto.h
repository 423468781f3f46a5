// The parts of ONNX's messages that the importer uses. All text and data are views of the file.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/tensor.h"

namespace tensorlane::onnx::proto {

using Names = std::vector<std::string_view>;
using Properties = std::map<std::string_view, std::string_view>;
// The version of each domain. That of the standard is the empty string.
using Opsets = std::map<std::string_view, int64_t>;

struct Tensor {
  std::string_view name;
  Shape shape;
  int64_t data_type = 0;
  // The whole message, from which the elements are read when they are needed.
  std::string_view message;
  bool is_external = false;
  // This has "location", and perhaps "offset" and "length".
  Properties external;
  // A sparse tensor stores only some elements, which are the values of this message. These are their indices.
  std::shared_ptr<const Tensor> indices;
  Shape dense_shape;
};

struct Graph;

struct Attribute {
  // The numbers are those of `AttributeProto.AttributeType`.
  enum class Kind : uint8_t { kOther, kFloat, kInt, kString, kTensor, kGraph, kFloats, kInts, kStrings };

  std::string_view name;
  // Within a function, this names the function's attribute that has the value.
  std::string_view reference;
  Kind kind = Kind::kOther;
  // A single value is a list of one.
  Ints ints;
  Reals floats;
  Names strings;
  std::shared_ptr<const Tensor> tensor;
  std::shared_ptr<const Graph> graph;
};

// What a call of a function must match.
struct OperatorName {
  std::string_view domain;
  std::string_view type;
  std::string_view overload;

  auto operator<=>(const OperatorName&) const = default;
};

struct Node {
  std::string_view name;
  OperatorName op;
  // An empty name stands for an omitted operand.
  Names inputs;
  Names outputs;
  std::vector<Attribute> attributes;
};

struct ValueInfo {
  std::string_view name;
  // This is "tensor", or else what the value is instead. It is empty if the file gives no type.
  std::string_view kind;
  int64_t data_type = 0;
  // A size that is free is -1, and may have a name.
  std::optional<Shape> shape;
  Names axis_names;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

struct Function {
  // Its inputs and outputs have only names.
  Graph body;
  std::vector<Attribute> defaults;
  Opsets opsets;
};

struct Model {
  Graph graph;
  Opsets opsets;
  std::map<OperatorName, Function> functions;
  std::string_view description;
  Properties properties;
  // The message of each external tensor, wherever it is.
  Names external_tensors;
};

// Whether these can be the first bytes of a model. The format has no magic number.
bool is_plausible(std::string_view head);

Model read_model(std::string_view file);

// Reads one of a model's `external_tensors`.
Tensor read_external_tensor(std::string_view message);

}  // namespace tensorlane::onnx::proto
