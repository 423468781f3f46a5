#include "formats/tflite/operators/recurrence.h"

#include "formats/tflite/operators/weights.h"

namespace tensorlane::tflite {
namespace {

// Converts between the operator's layout and time-major, in either direction.
Value reorder(Builder& b, Value x, bool time_major) {
  x.require_rank(3);
  return time_major ? x : b.transpose(x, {1, 0, 2});
}

}  // namespace

Value activate(Builder& b, Value x, Activation activation) {
  if (activation == Activation::TANH) return b.unary(UnaryOp::kTanh, x);
  if (activation == Activation::SIGN_BIT) return b.convert(b.binary(BinaryOp::kLess, x, b.scalar(0)), x.element());
  return b.clamp(x, bounds_of(activation));
}

Value project_sequence(Builder& b, Value sequence, Value weights, Value bias, bool asymmetric) {
  const auto [steps, batch, depth] = sequence.dims<3>();
  const Value rows = project(b, b.reshape(sequence, {steps * batch, depth}), weights, bias, asymmetric);
  return b.reshape(rows, {steps, batch, rows.dim(1)});
}

Value run_step(Builder& b, const Operator& op, const Direction& direction) {
  op.input(0).require_rank(2);
  const Value y = direction(b.expand_dims(op.input(0), 0), {}, false);
  return b.reshape(y, axes_between(y.shape(), 1));
}

Value run_forward(Builder& b, const Operator& op, bool time_major, const Direction& direction) {
  return reorder(b, direction(reorder(b, op.input(0), time_major), {}, false), time_major);
}

Values run_both_ways(Builder& b, const Operator& op, const BothWays& layout, const Direction& direction) {
  const Value x = reorder(b, op.input(0), layout.time_major);
  const Value auxiliary = layout.auxiliary ? reorder(b, layout.auxiliary, layout.time_major) : Value();
  const bool weighted = auxiliary && layout.has_auxiliary_weights;
  const Value forward = direction(x, weighted ? auxiliary : Value(), false);
  const Value backward = direction(b.reverse(auxiliary && !weighted ? auxiliary : x, 0),
                                   weighted ? b.reverse(auxiliary, 0) : Value(), true);
  const Values results{reorder(b, forward, layout.time_major), reorder(b, b.reverse(backward, 0), layout.time_major)};
  return layout.merge_outputs ? Values{b.concat(results, 2)} : results;
}

}  // namespace tensorlane::tflite
