// Converts between an ONNX file and a tree. Fields that the importer does not read are dropped.
#include "base/protobuf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <protozero/pbf_writer.hpp>

#include "base/error.h"
#include "codecs.h"
#include "formats/onnx/proto.h"
#include "formats/onnx/tensors.h"

namespace tensorlane::fuzz {
namespace {

using Kind = Tree::Kind;

// The key is that of the field's part of the tree. The type is a message's, or "integer", "float" or "bytes".
struct Field {
  std::string_view message;
  uint32_t number;
  std::string_view key;
  std::string_view type;
};

constexpr auto kFields = std::to_array<Field>({
    {"model", 1, "version", "integer"},
    {"model", 7, "graph", "graph"},
    {"model", 8, "opsets", "opset"},
    {"model", 14, "properties", "property"},
    {"model", 25, "functions", "function"},
    {"opset", 1, "domain", "bytes"},
    {"opset", 2, "opset", "integer"},
    {"property", 1, "key", "bytes"},
    {"property", 2, "value", "bytes"},
    {"function", 1, "operator", "bytes"},
    {"function", 4, "inputs", "bytes"},
    {"function", 5, "outputs", "bytes"},
    {"function", 7, "nodes", "node"},
    {"function", 9, "opsets", "opset"},
    {"function", 10, "domain", "bytes"},
    {"function", 11, "attributes", "attribute"},
    {"graph", 1, "nodes", "node"},
    {"graph", 5, "tensors", "tensor"},
    {"graph", 11, "parameters", "value"},
    {"graph", 12, "results", "value"},
    {"graph", 15, "sparse", "sparse"},
    {"node", 1, "inputs", "bytes"},
    {"node", 2, "outputs", "bytes"},
    {"node", 4, "operator", "bytes"},
    {"node", 5, "attributes", "attribute"},
    {"node", 7, "domain", "bytes"},
    {"attribute", 1, "attribute", "bytes"},
    {"attribute", 2, "real", "float"},
    {"attribute", 3, "operands", "integer"},
    {"attribute", 4, "choice", "bytes"},
    {"attribute", 5, "tensors", "tensor"},
    {"attribute", 6, "graph", "graph"},
    {"attribute", 7, "reals", "float"},
    {"attribute", 8, "numbers", "integer"},
    {"attribute", 9, "choices", "bytes"},
    {"attribute", 20, "kind", "integer"},
    {"attribute", 21, "reference", "bytes"},
    {"attribute", 22, "sparse", "sparse"},
    {"sparse", 1, "tensors", "tensor"},
    {"sparse", 2, "indices", "tensor"},
    {"sparse", 3, "shape", "integer"},
    {"tensor", 1, "shape", "integer"},
    {"tensor", 2, "type", "integer"},
    {"tensor", 4, "floats", "float"},
    {"tensor", 5, "words", "integer"},
    {"tensor", 6, "strings", "bytes"},
    {"tensor", 7, "longs", "integer"},
    {"tensor", 8, "name", "bytes"},
    {"tensor", 9, "data", "bytes"},
    {"tensor", 13, "properties", "property"},
    {"tensor", 14, "location", "integer"},
    {"value", 1, "name", "bytes"},
    {"value", 2, "declared", "declared"},
    {"declared", 1, "dense", "dense"},
    {"declared", 4, "sequence", "bytes"},
    {"dense", 1, "type", "integer"},
    {"dense", 2, "axes", "axes"},
    {"axes", 1, "axis", "axis"},
    {"axis", 1, "shape", "integer"},
    {"axis", 2, "free", "bytes"},
});

void read_message(std::string_view bytes, std::string_view message, Tree& record, int depth);

void read_items(const Fields& fields, const Field& field, Tree& list, int depth) {
  const auto add = [&](Kind kind) -> Tree& { return list.items.emplace_back(Tree{.kind = kind, .key = list.key}); };
  if (field.type == "integer") {
    Ints integers;
    fields.append_integers(integers);
    for (const int64_t integer : integers) add(Kind::kInteger).integer = integer;
  } else if (field.type == "float") {
    const std::string_view stored = fields.fixed(sizeof(float));
    for (size_t at = 0; at < stored.size(); at += sizeof(float)) {
      float real = 0;
      std::memcpy(&real, &stored[at], sizeof real);
      add(Kind::kReal).real = real;
    }
  } else if (field.type == "bytes") {
    add(Kind::kText).text = fields.bytes();
  } else {
    read_message(fields.bytes(), field.type, add(Kind::kRecord), depth + 1);
  }
}

// Each field becomes a list, whether or not it may be repeated.
void read_message(std::string_view bytes, std::string_view message, Tree& record, int depth) {
  if (depth > 128) malformed("the messages nest too deep");
  Fields fields(bytes);
  while (const uint32_t number = fields.next()) {
    for (const Field& field : kFields) {
      if (field.message != message || field.number != number) continue;
      if (record.find(field.key) == nullptr)
        record.items.push_back({.kind = Kind::kList, .key = std::string(field.key)});
      read_items(fields, field, *record.find(field.key), depth);
    }
  }
}

// Gives the size that a tensor's data must have, unless that is too large or there is none.
std::optional<size_t> fitting_size(const Tree& tensor) {
  try {
    const std::vector<Tree>& types = tensor["type"].items;
    TensorType type{onnx::dtype_of(types.empty() ? 0 : types.back().integer), {}};
    for (const Tree& size : tensor["shape"].items) type.shape.push_back(size.integer);
    const bool has_nibbles = type.dtype() == DType::kInt4 || type.dtype() == DType::kUint4;
    if (type.byte_size() <= 8192) return has_nibbles ? (type.byte_size() + 1) / 2 : type.byte_size();
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::string write_message(const Tree& record, std::string_view message, bool refits) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const Field& field : kFields) {
    if (field.message != message) continue;
    for (const Tree& item : record[field.key].items) {
      if (field.type == "integer") {
        writer.add_int64(field.number, item.integer);
      } else if (field.type == "float") {
        writer.add_float(field.number, std::abs(item.real) > 3.4e38 ? INFINITY : static_cast<float>(item.real));
      } else {
        std::string content = field.type == "bytes" ? item.text : write_message(item, field.type, refits);
        if (refits && field.key == "data") content.resize(fitting_size(record).value_or(content.size()));
        writer.add_bytes(field.number, content);
      }
    }
  }
  return bytes;
}

}  // namespace

bool is_onnx(std::string_view file) { return onnx::proto::is_plausible(file); }

Tree read_onnx(std::string_view file) {
  Tree tree{.kind = Kind::kRecord};
  read_message(file, "model", tree, 0);
  return tree;
}

std::string write_onnx(const Tree& tree, bool refits) { return write_message(tree, "model", refits); }

}  // namespace tensorlane::fuzz
