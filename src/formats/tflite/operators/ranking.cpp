// Operators that find where values are.

#include "ops/ranking.h"

#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

template <bool kLargest>
Value arg_extreme(Builder& b, const Operator& op) {
  // The stored integers are in the same order as what they mean.
  const Value x = b.reinterpret(op.input(0), op.input(0).dtype());
  return b.arg_extreme(x, op.integer(1), kLargest, op.declared_output().dtype());
}

Values top_k(Builder& b, const Operator& op) {
  const auto [values, positions] = top_values(b, op.input(0), op.integer(1), -1, true);
  return {values, b.convert(positions, op.declared_output(1).dtype())};
}

Values unique(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  const Value x = op.input(0);
  x.require_rank(1);
  const auto [firsts, numbers] = find_distinct(op.known(0));
  return {b.gather(x, b.indices(firsts), 0), b.convert(b.indices(numbers), op.declared_output(1).dtype())};
}

Value where(Builder& b, const Operator& op) {
  op.interpret_unless_constant({0});
  return b.constant(find_nonzero(op.known(0)));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::ARG_MAX, arg_extreme<true>},
    {Code::ARG_MIN, arg_extreme<false>},
    {Code::TOPK_V2, top_k},
    {Code::UNIQUE, unique},
    {Code::WHERE, where},
});

}  // namespace

Family ranking_operators() { return kOperators; }

}  // namespace tensorlane::tflite
