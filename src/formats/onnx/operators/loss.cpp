// Losses. Models that score their inputs, such as by perplexity, compute them outside training too.
#include "formats/onnx/operators/activation.h"
#include "formats/onnx/operators/formulas.h"
#include "ops/indexing.h"

namespace tensorlane::onnx {
namespace {

// The scores are [batch, classes, ...], and the targets the same without the classes.
Value loss_of(Builder& b, const Operator& op, Value log_probabilities) {
  const Value zero = like(b, log_probabilities, 0);
  Value targets = b.convert(op.input(1), DType::kInt64);
  Value counts = b.broadcast(b.scalar(1, DType::kBool), targets.shape());
  if (op.has("ignore_index")) {
    counts = b.binary(BinaryOp::kNotEqual, targets, int64s(b, {op.get_int("ignore_index")}, {}));
    targets = b.select(counts, targets, like(b, targets, 0));
  }
  const Value picked = gather_elements(b, log_probabilities, b.expand_dims(targets, 1), 1, IndexRule::kChecked);
  const Value given =
      op.has_input(2) ? b.gather(op.input(2).require_shape({log_probabilities.dim(1)}), targets, 0) : like(b, zero, 1);
  const Value losses = b.select(counts, b.mul(b.unary(UnaryOp::kNeg, b.reshape(picked, targets.shape())), given), zero);
  const size_t reduction = op.get_choice("reduction", {"mean", "sum", "none"});
  if (reduction == 2) return losses;
  const auto total = [&](Value x) { return b.reduce(ReduceOp::kSum, x, iota(x.rank()), false); };
  return reduction == 1 ? total(losses) : b.div(total(losses), total(b.select(counts, given, zero)));
}

Value negative_log_likelihood(Builder& b, const Operator& op) { return loss_of(b, op, op.input(0)); }

Values softmax_cross_entropy(Builder& b, const Operator& op) {
  const Value log_probabilities = log_softmax_along(b, op.input(0), 1);
  return {loss_of(b, op, log_probabilities), log_probabilities};
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"NegativeLogLikelihoodLoss", negative_log_likelihood},
    {"SoftmaxCrossEntropyLoss", softmax_cross_entropy},
});

}  // namespace

Family loss_operators() { return kOperators; }

}  // namespace tensorlane::onnx
