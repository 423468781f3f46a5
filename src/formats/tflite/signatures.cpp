#include "formats/tflite/signatures.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.h"
#include "formats/tflite/tensors.h"

namespace tensorlane::tflite {
namespace {

using Names = flatbuffers::Vector<flatbuffers::Offset<fb::TensorMap>>;

Port read_port(const File& file, const fb::Tensor& tensor, size_t position, bool is_input) {
  if (is_list(tensor)) unsupported("inputs and outputs of type VARIANT are not supported");
  Port port{string_of(tensor.name()), position, read_type(file, tensor), ints_of(tensor.shape())};
  if (length_of(tensor.shape_signature()) == port.type.shape.size()) {
    for (size_t axis = 0; axis < port.type.shape.size(); ++axis) {
      if (tensor.shape_signature()->Get(axis) < 0) (*port.pattern)[axis] = -1;
    }
  }
  // An output that is declared without axes may turn out to have some.
  if (!is_input && port.type.shape.empty() && !tensor.has_rank()) port.pattern.reset();
  return port;
}

// Ports follow the subgraph's order, not the signature's, which is alphabetical.
std::vector<Port> read_ports(const File& file, const fb::SubGraph& subgraph, const Names* names, bool is_input) {
  const Ints tensors = ints_of(is_input ? subgraph.inputs() : subgraph.outputs());
  std::multimap<int64_t, const flatbuffers::String*> unused;
  for (size_t i = 0; i < length_of(names); ++i) unused.emplace(names->Get(i)->tensor_index(), names->Get(i)->name());
  std::vector<Port> ports;
  for (size_t position = 0; position < tensors.size(); ++position) {
    Port port = read_port(file, entry(subgraph.tensors(), tensors[position], "tensor"), position, is_input);
    const auto [first, last] = unused.equal_range(tensors[position]);
    if (first == last && (is_input || names == nullptr)) ports.push_back(port);
    for (auto name = first; name != last; ++name) {
      port.name = string_of(name->second);
      ports.push_back(port);
    }
    unused.erase(first, last);
  }
  if (!unused.empty()) malformed("a signature names a tensor that its subgraph does not take or give");
  // Tensors need not have different names, but the API's keys must.
  std::set<std::string> taken;
  for (Port& port : ports) {
    if (port.name.empty() && ports.size() > 1) port.name = text(is_input ? "input_" : "output_", port.position);
    while (!taken.insert(port.name).second) {
      charge_for_copy(port.name.size());
      port.name += text("_", port.position);
    }
  }
  return ports;
}

}  // namespace

std::vector<Signature> read_signatures(const File& file) {
  std::vector<Signature> signatures;
  if (length_of(file.model().signature_defs()) > kMaxSignatures)
    fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMaxSignatures, " signatures");
  size_t count = 0;
  const auto add = [&](std::optional<std::string> name, size_t index, const Names* inputs, const Names* outputs) {
    const fb::SubGraph& subgraph = file.subgraph(index);
    count += std::max(length_of(subgraph.inputs()), length_of(inputs)) +
             std::max(length_of(subgraph.outputs()), length_of(outputs));
    if (count > kMaxPorts)
      fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMaxPorts, " inputs and outputs");
    signatures.push_back(
        {std::move(name), index, read_ports(file, subgraph, inputs, true), read_ports(file, subgraph, outputs, false)});
  };
  for (size_t i = 0; i < length_of(file.model().signature_defs()); ++i) {
    const fb::SignatureDef& definition = *file.model().signature_defs()->Get(i);
    add(string_of(definition.signature_key()), definition.subgraph_index(), definition.inputs(), definition.outputs());
  }
  if (signatures.empty()) add({}, 0, nullptr, nullptr);
  return signatures;
}

}  // namespace tensorlane::tflite
