#include "ops/attention.h"

#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane {
namespace {

Value define_attention(Builder& b, const Node& node, const Values& inputs) {
  const auto& options = *node.as<Attention>();
  Value scores = b.matmul(inputs[0], inputs[1], {}, {!options.keys_are_columns});
  if (options.scale != 1) scores = b.mul(scores, b.scalar(options.scale, scores.element()));
  if (inputs.size() > 3) {
    const Value mask = inputs[3];
    scores = mask.dtype() == DType::kBool ? b.select(mask, scores, b.scalar(options.masked_score, scores.element()))
                                          : b.add(scores, mask);
  }
  Value shares = b.softmax(scores, {}, options.denormals);
  if (options.zeroes_nans)
    shares = b.select(b.binary(BinaryOp::kNotEqual, shares, shares), b.scalar(0, shares.element()), shares);
  return b.matmul(shares, inputs[2]);
}

}  // namespace

Value attention(Builder& b, Value queries, Value keys, Value values, Value mask, Attention options) {
  Values inputs{queries, keys, values};
  for (const Value input : inputs) {
    if (!is_float(input.dtype()) || input.dtype() != queries.dtype())
      invalid("cannot attend from ", queries.type(), " to ", input.type());
  }
  const Shape scores = matmul_shape(queries.shape(), keys.shape(), !options.keys_are_columns);
  static_cast<void>(TensorType{queries.element(), scores}.byte_size());  // The definition holds them all.
  if (mask) {
    if ((mask.dtype() != DType::kBool && mask.dtype() != queries.dtype()) ||
        broadcast_shape(mask.shape(), scores) != scores)
      invalid("the mask ", mask.type(), " does not suit the scores ", scores);
    inputs.push_back(mask);
  }
  options.definition = define_attention;
  return b.emit(options, inputs, {{queries.element(), matmul_shape(scores, values.shape(), false)}})[0];
}

}  // namespace tensorlane
