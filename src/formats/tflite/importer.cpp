#include "formats/tflite/importer.h"

#include <algorithm>

#include "formats/tflite/lowering.h"
#include "formats/tflite/signatures.h"
#include "formats/tflite/support.h"
#include "formats/tflite/tensors.h"

namespace tensorlane::tflite {
namespace {

// The subgraphs that a run can reach. Others, such as those that validate a model, may hold anything.
std::vector<size_t> reachable_subgraphs(const File& file) {
  std::vector<size_t> reached;
  const auto reach = [&](size_t index) {
    if (std::ranges::count(reached, index) == 0) reached.push_back(index);
  };
  const auto* signatures = file.model().signature_defs();
  for (size_t i = 0; i < length_of(signatures); ++i) reach(signatures->Get(i)->subgraph_index());
  if (reached.empty()) reach(0);
  return reached;
}

std::vector<Slot> read_slots(const fb::SubGraph& subgraph, const Ints& indices) {
  for (const int64_t index : indices) entry(subgraph.tensors(), index, "tensor");
  return {indices.begin(), indices.end()};
}

Function read_instructions(const fb::SubGraph& subgraph) {
  Function function;
  function.inputs = read_slots(subgraph, ints_of(subgraph.inputs()));
  function.outputs = read_slots(subgraph, ints_of(subgraph.outputs()));
  for (size_t i = 0; i < length_of(subgraph.operators()); ++i) {
    const fb::Operator& op = *subgraph.operators()->Get(i);
    Ints inputs = ints_of(op.inputs());
    std::erase(inputs, -1);
    function.instructions.push_back({read_slots(subgraph, inputs), read_slots(subgraph, ints_of(op.outputs()))});
  }
  return function;
}

class TfliteImporter : public Importer {
 public:
  explicit TfliteImporter(Bytes bytes) : file_(std::move(bytes)) {
    const std::vector<size_t> subgraphs = reachable_subgraphs(file_);
    require_supported_operators(file_, subgraphs);
    program_.functions.resize(length_of(file_.model().subgraphs()));
    declared_.resize(program_.functions.size());
    for (const size_t index : subgraphs) read_subgraph(index);
    program_.signatures = read_signatures(file_);
  }

  const Program& program() const override { return program_; }

  std::string label(size_t function, size_t instruction) const override {
    const std::string name = file_.code_of(operator_at(function, instruction)).name();
    return text("#", instruction, " ", name, function > 0 ? text(" of subgraph ", function) : "");
  }

  void lower(size_t function, size_t instruction, Scope& scope) const override {
    const fb::Operator& op = operator_at(function, instruction);
    find_lowering(file_.code_of(op))->apply(scope.builder(), Operator(op, declared_[function], scope));
  }

 private:
  const fb::Operator& operator_at(size_t function, size_t instruction) const {
    return *file_.subgraph(function).operators()->Get(instruction);
  }

  void read_subgraph(size_t index) {
    const fb::SubGraph& subgraph = file_.subgraph(index);
    Function& function = program_.functions[index] = read_instructions(subgraph);
    std::vector<bool> computed(length_of(subgraph.tensors()));
    for (const Slot slot : function.inputs) computed[slot] = true;
    for (const Instruction& instruction : function.instructions) {
      for (const Slot slot : instruction.writes) computed[slot] = true;
    }
    for (Slot slot = 0; slot < computed.size(); ++slot) {
      const fb::Tensor& tensor = *subgraph.tensors()->Get(slot);
      try {
        const TensorType& type = declared_[index].emplace_back(read_type(tensor));
        ConstantTensor& constant = function.constants.emplace_back();
        if (computed[slot]) continue;
        constant = read_constant(file_, tensor, type);
        // An empty constant has no buffer.
        if (!constant && type.count() == 0) constant = {type, std::make_shared<const Constant>(Bytes::zeroed(0))};
      } catch (Error& error) {
        error.locate(text("Tensor ", quote(string_of(tensor.name()))));
        throw;
      }
    }
  }

  File file_;
  Program program_;
  // The types of each subgraph's tensors.
  std::vector<std::vector<TensorType>> declared_;
};

}  // namespace

std::unique_ptr<Importer> make_importer(Bytes bytes) { return std::make_unique<TfliteImporter>(std::move(bytes)); }

}  // namespace tensorlane::tflite
