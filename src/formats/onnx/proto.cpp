// The numbers of the fields are those of onnx.proto.
#include "formats/onnx/proto.h"

#include <cstring>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/protobuf.h"

namespace tensorlane::onnx::proto {
namespace {

std::string_view short_domain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

void read_property(std::string_view message, Properties& properties) {
  std::string_view key;
  std::string_view value;
  Fields fields(message);
  while (const uint32_t field = fields.next()) {
    if (field == 1) key = fields.bytes();
    if (field == 2) value = fields.bytes();
  }
  properties[key] = value;
}

void read_opset(std::string_view message, Opsets& opsets) {
  std::string_view domain;
  int64_t version = 0;
  Fields fields(message);
  while (const uint32_t field = fields.next()) {
    if (field == 1) domain = fields.bytes();
    if (field == 2) version = fields.integer();
  }
  opsets[short_domain(domain)] = version;
}

void read_shape(std::string_view message, ValueInfo& info) {
  Shape& shape = info.shape.emplace();
  info.axis_names.clear();
  Fields dimensions(message);
  while (const uint32_t dimension = dimensions.next()) {
    if (dimension != 1) continue;
    shape.push_back(-1);
    info.axis_names.emplace_back();
    Fields fields(dimensions.bytes());
    while (const uint32_t field = fields.next()) {
      // Some exporters write a negative number for a free size.
      if (field == 1) shape.back() = std::max<int64_t>(fields.integer(), -1);
      if (field == 2) info.axis_names.back() = fields.bytes();
    }
  }
}

void read_type(std::string_view message, ValueInfo& info) {
  Fields kinds(message);
  while (const uint32_t kind = kinds.next()) {
    if (kind == 4) info.kind = "sequence";
    if (kind == 5) info.kind = "map";
    if (kind == 7) info.kind = "opaque value";
    if (kind == 8) info.kind = "sparse tensor";
    if (kind == 9) info.kind = "optional value";
    if (kind != 1) continue;
    info.kind = "tensor";
    Fields fields(kinds.bytes());
    while (const uint32_t field = fields.next()) {
      if (field == 1) info.data_type = fields.integer();
      if (field == 2) read_shape(fields.bytes(), info);
    }
  }
}

void read_value_info(std::string_view message, ValueInfo& info) {
  Fields fields(message);
  while (const uint32_t field = fields.next()) {
    if (field == 1) info.name = fields.bytes();
    if (field == 2) read_type(fields.bytes(), info);
  }
}

void append_floats(std::string_view stored, Reals& list) {
  for (size_t at = 0; at < stored.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, stored.data() + at, sizeof value);
    list.push_back(value);
  }
}

class Reader {
 public:
  Model read(std::string_view file) && {
    bool has_graph = false;
    Fields fields(file);
    while (const uint32_t field = fields.next()) {
      switch (field) {
        case 6: model_.description = fields.bytes(); break;
        case 7:
          if (has_graph) malformed("The file has more than one graph");
          read_graph(fields.bytes(), model_.graph);
          has_graph = true;
          break;
        case 8: read_opset(fields.bytes(), model_.opsets); break;
        case 14: read_property(fields.bytes(), model_.properties); break;
        case 25: read_function(fields.bytes()); break;
        default: break;
      }
    }
    // The opsets are written after the graph, so a file can be cut off between the two.
    if (!has_graph || model_.opsets.empty())
      malformed("The file is cut off or damaged: it has no ", has_graph ? "opset" : "graph");
    return std::move(model_);
  }

  void read_tensor(std::string_view message, Tensor& tensor) {
    tensor.message = message;
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      switch (field) {
        case 1: fields.append_integers(tensor.shape); break;
        case 2: tensor.data_type = fields.integer(); break;
        case 3: unsupported("Tensors that are stored in segments are not supported");
        case 8: tensor.name = fields.bytes(); break;
        case 13: read_property(fields.bytes(), tensor.external); break;
        case 14: tensor.is_external = fields.integer() == 1; break;
        default: break;
      }
    }
    if (!tensor.is_external) return;
    // A location that is left out is the empty name.
    tensor.external["location"];
    model_.external_tensors.push_back(message);
  }

 private:
  void read_sparse_tensor(std::string_view message, Tensor& tensor) {
    const auto indices = std::make_shared<Tensor>();
    tensor.indices = indices;
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      if (field == 1) read_tensor(fields.bytes(), tensor);
      if (field == 2) read_tensor(fields.bytes(), *indices);
      if (field == 3) fields.append_integers(tensor.dense_shape);
    }
  }

  void read_attribute(std::string_view message, Attribute& attribute) {
    using enum Attribute::Kind;
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      switch (field) {
        case 1: attribute.name = fields.bytes(); break;
        case 2:
        case 7: append_floats(fields.fixed(sizeof(float)), attribute.floats); break;
        case 3:
        case 8: fields.append_integers(attribute.ints); break;
        case 4:
        case 9: attribute.strings.push_back(fields.bytes()); break;
        case 5:
        case 22: {
          const auto tensor = std::make_shared<Tensor>();
          field == 5 ? read_tensor(fields.bytes(), *tensor) : read_sparse_tensor(fields.bytes(), *tensor);
          attribute.tensor = tensor;
          break;
        }
        case 6: {
          const auto graph = std::make_shared<Graph>();
          read_graph(fields.bytes(), *graph);
          attribute.graph = graph;
          break;
        }
        case 20: {
          const int64_t kind = fields.integer();
          attribute.kind = kind > 0 && kind <= static_cast<int>(kStrings) ? static_cast<Attribute::Kind>(kind) : kOther;
          break;
        }
        case 21: attribute.reference = fields.bytes(); break;
        default: break;
      }
    }
    // A writer of proto3 leaves out a value that is 0 or empty.
    if (attribute.kind == kFloat) attribute.floats.resize(1);
    if (attribute.kind == kInt) attribute.ints.resize(1);
    if (attribute.kind == kString) attribute.strings.resize(1);
  }

  void read_node(std::string_view message, Node& node) {
    if (++node_count_ > kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMaxOperators, " operators");
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      switch (field) {
        case 1: node.inputs.push_back(fields.bytes()); break;
        case 2: node.outputs.push_back(fields.bytes()); break;
        case 3: node.name = fields.bytes(); break;
        case 4: node.op.type = fields.bytes(); break;
        case 5: read_attribute(fields.bytes(), node.attributes.emplace_back()); break;
        case 7: node.op.domain = short_domain(fields.bytes()); break;
        case 8: node.op.overload = fields.bytes(); break;
        default: break;
      }
    }
  }

  void read_graph(std::string_view message, Graph& graph) {
    if (++depth_ > kMaxCallDepth) fail(ErrorCode::kLimitExceeded, "Subgraphs nest more than ", kMaxCallDepth, " deep");
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      switch (field) {
        case 1: read_node(fields.bytes(), graph.nodes.emplace_back()); break;
        case 5: read_tensor(fields.bytes(), graph.initializers.emplace_back()); break;
        case 11: read_value_info(fields.bytes(), graph.inputs.emplace_back()); break;
        case 12: read_value_info(fields.bytes(), graph.outputs.emplace_back()); break;
        case 15: read_sparse_tensor(fields.bytes(), graph.initializers.emplace_back()); break;
        default: break;
      }
    }
    --depth_;
    // An input that has an initializer is a weight. Files before IR version 4 list all their weights so.
    std::set<std::string_view> weights;
    for (const Tensor& initializer : graph.initializers) weights.insert(initializer.name);
    std::erase_if(graph.inputs, [&](const ValueInfo& input) { return weights.contains(input.name); });
  }

  void read_function(std::string_view message) {
    OperatorName name;
    Function function;
    Fields fields(message);
    while (const uint32_t field = fields.next()) {
      switch (field) {
        case 1: name.type = fields.bytes(); break;
        case 4: function.body.inputs.emplace_back().name = fields.bytes(); break;
        case 5: function.body.outputs.emplace_back().name = fields.bytes(); break;
        case 7: read_node(fields.bytes(), function.body.nodes.emplace_back()); break;
        case 9: read_opset(fields.bytes(), function.opsets); break;
        case 10: name.domain = short_domain(fields.bytes()); break;
        case 11: read_attribute(fields.bytes(), function.defaults.emplace_back()); break;
        case 13: name.overload = fields.bytes(); break;
        default: break;
      }
    }
    model_.functions[name] = std::move(function);
  }

  Model model_;
  size_t node_count_ = 0;
  int depth_ = 0;
};

}  // namespace

// Writers put the fields in the order of their numbers. So the IR's version comes first, as one byte, and then one of
// the producer's name or version, the domain, the model's version, the description, the graph and the opsets.
bool is_plausible(std::string_view head) {
  return head.size() > 2 && head[0] == '\x08' && head[1] > 0 && head[1] < 64 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(head[2]) != std::string_view::npos;
}

Model read_model(std::string_view file) {
  if (file.size() > INT32_MAX)
    fail(ErrorCode::kLimitExceeded, "The file is over ONNX's limit of 2 GiB. Save its weights as external data");
  return Reader().read(file);
}

Tensor read_external_tensor(std::string_view message) {
  Tensor tensor;
  Reader().read_tensor(message, tensor);
  return tensor;
}

}  // namespace tensorlane::onnx::proto
