#include "formats/tflite/signatures.h"

#include <algorithm>
#include <set>

#include "formats/tflite/tensors.h"

namespace tensorlane::tflite {
namespace {

using Names = flatbuffers::Vector<flatbuffers::Offset<fb::TensorMap>>;

Port read_port(const File& file, const fb::Tensor& tensor, size_t position, bool is_input) {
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
  std::vector<bool> named(length_of(names));
  std::vector<Port> ports;
  for (size_t position = 0; position < tensors.size(); ++position) {
    Port port = read_port(file, entry(subgraph.tensors(), tensors[position], "tensor"), position, is_input);
    const size_t before = ports.size();
    for (size_t i = 0; i < named.size(); ++i) {
      if (named[i] || names->Get(i)->tensor_index() != tensors[position]) continue;
      named[i] = true;
      port.name = string_of(names->Get(i)->name());
      ports.push_back(port);
    }
    if (ports.size() == before && (is_input || names == nullptr)) ports.push_back(port);
  }
  if (std::ranges::count(named, false) > 0)
    invalid("a signature names a tensor that its subgraph does not take or give");
  // Tensors need not have different names, but the API's keys must.
  std::set<std::string> taken;
  for (Port& port : ports) {
    if (port.name.empty() && ports.size() > 1) port.name = text(is_input ? "input_" : "output_", port.position);
    while (!taken.insert(port.name).second) port.name += text("_", port.position);
  }
  return ports;
}

}  // namespace

std::vector<Signature> read_signatures(const File& file) {
  std::vector<Signature> signatures;
  for (size_t i = 0; i < length_of(file.model().signature_defs()); ++i) {
    const fb::SignatureDef& definition = *file.model().signature_defs()->Get(i);
    const fb::SubGraph& subgraph = file.subgraph(definition.subgraph_index());
    signatures.push_back({string_of(definition.signature_key()), definition.subgraph_index(),
                          read_ports(file, subgraph, definition.inputs(), true),
                          read_ports(file, subgraph, definition.outputs(), false)});
  }
  if (signatures.empty()) {
    signatures.push_back(
        {{}, 0, read_ports(file, file.subgraph(0), nullptr, true), read_ports(file, file.subgraph(0), nullptr, false)});
  }
  return signatures;
}

}  // namespace tensorlane::tflite
