#include "formats/tflite/subgraphs.h"

#include <algorithm>

namespace tensorlane::tflite {
namespace {

void add_once(std::vector<size_t>& list, size_t index) {
  if (std::ranges::count(list, index) == 0) list.push_back(index);
}

Ints callees(fb::BuiltinOperator code, const fb::Operator& op) {
  switch (code) {
    using enum fb::BuiltinOperator;
    case CALL_ONCE: return {options_of<fb::CallOnceOptions>(op).init_subgraph_index()};
    case IF:
      return {options_of<fb::IfOptions>(op).then_subgraph_index(), options_of<fb::IfOptions>(op).else_subgraph_index()};
    case STABLEHLO_COMPOSITE: return {options_of<fb::StableHLOCompositeOptions>(op).decomposition_subgraph_index()};
    case WHILE:
      return {options_of<fb::WhileOptions>(op).cond_subgraph_index(),
              options_of<fb::WhileOptions>(op).body_subgraph_index()};
    default: return {};
  }
}

}  // namespace

Reach find_reach(const File& file) {
  Reach reach;
  const auto* signatures = file.model().signature_defs();
  for (size_t i = 0; i < length_of(signatures); ++i) add_once(reach.subgraphs, signatures->Get(i)->subgraph_index());
  if (reach.subgraphs.empty()) reach.subgraphs.push_back(0);
  for (size_t visited = 0; visited < reach.subgraphs.size(); ++visited) {
    const auto* operators = file.subgraph(reach.subgraphs[visited]).operators();
    for (size_t i = 0; i < length_of(operators); ++i) {
      const fb::BuiltinOperator code = file.code_of(*operators->Get(i)).builtin;
      for (const int64_t callee : callees(code, *operators->Get(i))) {
        add_once(reach.subgraphs, callee);
        if (code == fb::BuiltinOperator::CALL_ONCE) add_once(reach.initializers, callee);
      }
    }
  }
  return reach;
}

}  // namespace tensorlane::tflite
