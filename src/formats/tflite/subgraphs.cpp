#include "formats/tflite/subgraphs.h"

#include "base/limits.h"

namespace tensorlane::tflite {
namespace {

// Subgraphs in the order in which they were found, each once.
class SubgraphList {
 public:
  explicit SubgraphList(const File& file) : file_(file), is_listed_(length_of(file.model().subgraphs())) {}

  void add(size_t index) {
    file_.subgraph(index);  // This checks the index.
    if (!is_listed_[index]) indices.push_back(index);
    is_listed_[index] = true;
  }

  std::vector<size_t> indices;

 private:
  const File& file_;
  std::vector<bool> is_listed_;
};

Ints callees(fb::BuiltinOperator code, const fb::Operator& op) {
  switch (code) {
    using enum fb::BuiltinOperator;
    case CALL_ONCE: return {options_of<fb::CallOnceOptions>(op).init_subgraph_index()};
    case IF:
      return {options_of<fb::IfOptions>(op).then_subgraph_index(), options_of<fb::IfOptions>(op).else_subgraph_index()};
    case STABLEHLO_CASE: return ints_of(options_of<fb::StablehloCaseOptions>(op).branch_subgraph_indices());
    case STABLEHLO_COMPOSITE: return {options_of<fb::StableHLOCompositeOptions>(op).decomposition_subgraph_index()};
    case WHILE:
      return {options_of<fb::WhileOptions>(op).cond_subgraph_index(),
              options_of<fb::WhileOptions>(op).body_subgraph_index()};
    default: return {};
  }
}

}  // namespace

Reach find_reach(const File& file) {
  SubgraphList reached(file);
  SubgraphList initializers(file);
  const auto* signatures = file.model().signature_defs();
  for (size_t i = 0; i < length_of(signatures); ++i) reached.add(signatures->Get(i)->subgraph_index());
  if (reached.indices.empty()) reached.add(0);
  size_t count = 0;
  for (size_t visited = 0; visited < reached.indices.size(); ++visited) {
    const auto* operators = file.subgraph(reached.indices[visited]).operators();
    count += length_of(operators);
    if (count > kMaxOperators)
      fail(ErrorCode::kLimitExceeded, "The model is over the limit of ", kMaxOperators, " operators");
    for (size_t i = 0; i < length_of(operators); ++i) {
      const fb::BuiltinOperator code = file.code_of(*operators->Get(i)).builtin;
      for (const int64_t callee : callees(code, *operators->Get(i))) {
        reached.add(callee);
        if (code == fb::BuiltinOperator::CALL_ONCE) initializers.add(callee);
      }
    }
  }
  return {reached.indices, initializers.indices};
}

}  // namespace tensorlane::tflite
