#include "formats/tflite/importer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "formats/tflite/circle/ggml.h"
#include "formats/tflite/circle/layout.h"
#include "formats/tflite/circle/quantized.h"
#include "formats/tflite/constants.h"
#include "formats/tflite/lowering.h"
#include "formats/tflite/metadata.h"
#include "formats/tflite/row_writes.h"
#include "formats/tflite/signatures.h"
#include "formats/tflite/subgraphs.h"
#include "formats/tflite/support.h"
#include "formats/tflite/tensors.h"

namespace tensorlane::tflite {
namespace {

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
  TfliteImporter(Bytes bytes, Refusal refusal) : file_(std::move(bytes)) {
    const Reach reach = find_reach(file_);
    if (refusal == Refusal::kAtOnce) require_supported_operators(file_, reach.subgraphs);
    program_.initializers = reach.initializers;
    program_.functions.resize(length_of(file_.model().subgraphs()));
    subgraphs_.resize(program_.functions.size());
    for (const size_t index : reach.subgraphs) read_subgraph(index);
    program_.signatures = read_signatures(file_);
    program_.metadata = read_metadata(file_, program_.signatures);
  }

  const Program& program() const override { return program_; }

  std::string label(size_t function, size_t instruction) const override {
    const std::string name = file_.code_of(operator_at(function, instruction)).name();
    return text("#", instruction, " ", name, function > 0 ? text(" of subgraph ", function) : "");
  }

  std::string name_of(size_t function, Slot slot) const override {
    return string_of(subgraphs_[function].tensor(slot).name());
  }

  void lower(size_t function, size_t instruction, Scope& scope) const override {
    const auto found = row_writes_.find({function, instruction});
    if (found != row_writes_.end()) {
      const RowWrite& write = found->second;
      if (instruction != write.position) return;
      const Operator op(subgraphs_[function], instruction, scope);
      if (const Value written = write.lower(op)) return op.finish({written});
      for (const size_t slice : write.slices) lower_operator(function, slice, scope);
    }
    lower_operator(function, instruction, scope);
  }

 private:
  void lower_operator(size_t function, size_t instruction, Scope& scope) const {
    const Operator op(subgraphs_[function], instruction, scope);
    const Lowering* lowering = find_lowering(op.code());
    if (lowering == nullptr) unsupported("Tensorlane does not support it");
    if (!lowering->has_lists && op.has_lists()) unsupported("it does not support tensors of type VARIANT");
    Builder& b = scope.builder();
    if (!file_.is_circle()) return op.finish(lowering->apply(b, op));
    op.finish(subgraphs_[function].channels_first ? circle::lower_channels_first(b, op) : circle::lower(b, op));
  }

  const fb::Operator& operator_at(size_t function, size_t instruction) const {
    return *file_.subgraph(function).operators()->Get(instruction);
  }

  void read_subgraph(size_t index) {
    const fb::SubGraph& stored = file_.subgraph(index);
    Function& function = program_.functions[index] = read_instructions(stored);
    Subgraph& subgraph = subgraphs_[index] = {&file_, index, {}, {}};
    std::vector<bool> computed(length_of(stored.tensors()));
    for (const Slot slot : function.inputs) computed[slot] = true;
    // The caller of a subgraph provides its inputs on every run.
    for (Slot slot = 0; slot < computed.size(); ++slot)
      subgraph.is_state.push_back(stored.tensors()->Get(slot)->is_variable() && !computed[slot]);
    for (size_t i = 0; i < function.instructions.size(); ++i) {
      const Instruction& instruction = function.instructions[i];
      const Lowering* lowering = find_lowering(file_.code_of(operator_at(index, i)));
      program_.has_state |= lowering != nullptr && lowering->has_state;
      for (const Slot slot : instruction.writes) computed[slot] = true;
    }
    for (Slot slot = 0; slot < computed.size(); ++slot) {
      const fb::Tensor& tensor = *stored.tensors()->Get(slot);
      located(text("Tensor ", quote(string_of(tensor.name()))), [&] {
        subgraph.declared.push_back(read_type(file_, tensor));
        program_.has_state |= tensor.is_variable();
        const bool varies = computed[slot] || tensor.is_variable();
        if (varies && (blocks_of(file_, tensor) != nullptr || circle::is_ggml(file_, tensor)))
          unsupported("only constants can have blockwise quantization");
        function.constants.push_back(varies ? ConstantTensor{subgraph.declared.back(), nullptr}
                                            : read_constant(file_, index, slot, program_.strings));
      });
    }
    subgraph.channels_first = circle::has_channels_first(subgraph);
    if (file_.is_circle()) return;
    for (const RowWrite& write : find_row_writes(subgraph, function)) {
      for (const size_t position : {write.slices[0], write.slices[1], write.position})
        row_writes_.emplace(std::pair(index, position), write);
    }
  }

  File file_;
  Program program_;
  std::vector<Subgraph> subgraphs_;
  // The key is a function, and any of a write's three instructions.
  std::map<std::pair<size_t, size_t>, RowWrite> row_writes_;
};

bool recognizes(std::string_view head) {
  return head.size() >= 8 && (fb::ModelBufferHasIdentifier(head.data()) || cb::ModelBufferHasIdentifier(head.data()));
}

Survey survey(Bytes bytes) {
  const File file(std::move(bytes));
  Survey found;
  for (const auto& [name, use] : count_operators(file, find_reach(file).subgraphs)) {
    const bool custom = use.code.builtin == Code::CUSTOM;
    found.operators.push(
        Json::object({{"name", custom ? use.code.custom : name}, {"count", use.count}, {"supported", use.supported}}));
  }
  try {
    found.program.signatures = read_signatures(file);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupportedOperator) throw;
  }
  found.program.metadata = read_metadata(file, found.program.signatures);
  return found;
}

std::unique_ptr<Importer> make_importer(Bytes bytes, const ExternalData& /*external*/, Refusal refusal) {
  return std::make_unique<TfliteImporter>(std::move(bytes), refusal);
}

}  // namespace

const Format kFormat{recognizes, make_importer, survey, /*has_archive=*/true};

}  // namespace tensorlane::tflite
