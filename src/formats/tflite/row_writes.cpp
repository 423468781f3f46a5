#include "formats/tflite/row_writes.h"

#include <algorithm>

#include "ops/indexing.h"

namespace tensorlane::tflite {
namespace {

using Code = fb::BuiltinOperator;

// Follows slots back to the operators that write them. Once one is not as expected, `matches` is false for good.
class Matcher {
 public:
  Matcher(const Subgraph& subgraph, const Function& function, const std::vector<size_t>& makers)
      : subgraph_(subgraph), function_(function), makers_(makers) {}

  // Gives the inputs of the slot's operator, which must have this code and this many of them.
  std::array<Slot, 3> inputs(Slot slot, Code code, size_t count) {
    std::array<Slot, 3> slots{};
    matches &= makers_[slot] != SIZE_MAX;
    if (!matches) return slots;
    const fb::Operator& op = *subgraph_.file->subgraph(subgraph_.index).operators()->Get(makers_[slot]);
    const Code found = subgraph_.file->code_of(op).builtin;
    const auto& [reads, writes] = function_.instructions[makers_[slot]];
    const auto& joining = options_of<fb::ConcatenationOptions>(op);
    matches = (found == code || (found == Code::EXPAND_DIMS && code == Code::RESHAPE)) && writes.size() == 1 &&
              reads.size() == count && length_of(op.inputs()) == count && joining.axis() == 0 &&
              joining.fused_activation_function() == Activation::NONE &&
              options_of<fb::AddOptions>(op).fused_activation_function() == Activation::NONE &&
              subgraph_.declared[reads[0]].element == subgraph_.declared[slot].element;
    for (size_t i = 0; i < count && matches; ++i) slots[i] = reads[i];
    return slots;
  }

  bool matches = true;

 private:
  const Subgraph& subgraph_;
  const Function& function_;
  const std::vector<size_t>& makers_;
};

}  // namespace

Value RowWrite::lower(const Operator& concatenation) const {
  Scope& scope = concatenation.scope();
  const Value whole = scope.get(list);
  const Value row = scope.get(index);
  const Value item = concatenation.input(1);
  const size_t rank = whole.rank();
  if (row.is_constant() || row.count() != 1 || !is_integer(row.dtype()) || row.element().is_quantized() || rank == 0 ||
      item.type() != TensorType{whole.element(), joined({1}, axes_between(whole.shape(), 1))})
    return {};
  const std::array<std::pair<size_t, int>, 5> expected{{{rank, 0}, {rank - 1, -1}, {rank - 1, 0}, {rank, -1}, {1, 1}}};
  for (size_t i = 0; i < constants.size(); ++i) {
    const Value value = scope.get(constants[i]);
    if (!is_integer(value.dtype()) || !value.is_constant() ||
        constant_integers(value) != Ints(expected[i].first, expected[i].second))
      return {};
  }
  return write_row(scope.builder(), whole, row, item);
}

std::vector<RowWrite> find_row_writes(const Subgraph& subgraph, Function& function) {
  std::vector<size_t> makers(function.constants.size(), SIZE_MAX);
  std::vector<size_t> readers(makers.size());
  std::vector<RowWrite> found;
  // The slices are put off, which is safe only if no tensor changes.
  for (const Slot slot : function.inputs) ++readers[slot];
  for (size_t i = 0; i < function.instructions.size(); ++i) {
    for (const Slot slot : function.instructions[i].reads) {
      if (subgraph.is_state[slot]) return found;
      ++readers[slot];
    }
    for (const Slot slot : function.instructions[i].writes) {
      if (makers[slot] != SIZE_MAX || readers[slot] > 0 || subgraph.is_state[slot]) return found;
      makers[slot] = i;
    }
  }
  for (const Slot slot : function.outputs) ++readers[slot];

  for (size_t i = 0; i < function.instructions.size(); ++i) {
    auto& [reads, writes] = function.instructions[i];
    if (reads.size() != 3 || writes.empty()) continue;
    Matcher m(subgraph, function, makers);
    const auto [before, item, after] = m.inputs(writes[0], Code::CONCATENATION, 3);
    const auto [list, zeros, sizes] = m.inputs(before, Code::SLICE, 3);
    const auto [same_list, starts, all] = m.inputs(after, Code::SLICE, 3);
    const auto size = m.inputs(sizes, Code::CONCATENATION, 2);
    const auto start = m.inputs(starts, Code::CONCATENATION, 2);
    const Slot index = m.inputs(size[0], Code::RESHAPE, 2)[0];
    const auto sum = m.inputs(m.inputs(start[0], Code::RESHAPE, 2)[0], Code::ADD, 2);
    if (!m.matches || list != same_list || sum[0] != index || readers[before] != 1 || readers[after] != 1) continue;
    found.push_back({{makers[before], makers[after]}, i, list, index, {zeros, size[1], start[1], all, sum[1]}});
    // The slices' results are left out, since they are made only when this instruction is lowered.
    reads = {item, list, index, zeros, sizes, starts, all, size[1], start[1], sum[1]};
  }
  return found;
}

}  // namespace tensorlane::tflite
