// The builder's bookkeeping: values and nodes.
#include "graph/builder.h"

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {
namespace {

constexpr double kStepsPerValue = 64;

}  // namespace

Graph Builder::finish(Values outputs) && {
  graph_.outputs = std::move(outputs);
  remove_dead_nodes(graph_);
  return std::move(graph_);
}

Value Builder::add_value(const TensorType& type, std::shared_ptr<const Constant> constant) {
  static_cast<void>(type.byte_size());  // Checks the type.
  charge_work(kStepsPerValue);
  return Value(&graph_.values.emplace_back(ValueData{graph_.values.size(), type, std::move(constant)}));
}

Value Builder::input(const TensorType& type) { return graph_.inputs.emplace_back(add_value(type, nullptr)); }

Value Builder::constant(const ConstantTensor& constant) { return add_value(constant.type, constant.data); }

Value Builder::constant(const Tensor& tensor) {
  return add_value(tensor.type, std::make_shared<const Constant>(tensor.bytes));
}

Value Builder::scalar(double value, const ElementType& element) { return constant(Tensor::filled(element, value)); }

Value Builder::indices(const Ints& values) {
  return constant(Tensor::of_integers({DType::kInt32, {std::ssize(values)}}, values));
}

Values Builder::opaque(const Values& inputs, const std::vector<TensorType>& outputs, decltype(Opaque::kernel) kernel) {
  return emit(Opaque{std::move(kernel)}, inputs, outputs);
}

Value Builder::opaque_one(const Values& inputs, const TensorType& output, decltype(Opaque::kernel) kernel,
                          Formula formula) {
  return emit_one(Opaque{std::move(kernel), formula}, inputs, output);
}

Value Builder::emit_one(Op op, const Values& inputs, const TensorType& output, Bounds bounds) {
  return emit(std::move(op), inputs, {output}, bounds).front();
}

Values Builder::emit(Op op, const Values& inputs, const std::vector<TensorType>& outputs, Bounds bounds) {
  if (!(bounds.min <= bounds.max))
    invalid("the bounds ", double{bounds.min}, " and ", double{bounds.max}, " are empty");
  Values results;
  if (std::ranges::all_of(outputs, [](const TensorType& type) { return type.byte_size() == 0; })) {
    for (const TensorType& type : outputs) results.push_back(constant(Tensor::uninitialized(type)));
    return results;
  }
  if (std::ranges::all_of(inputs, &Value::is_constant)) {
    if (std::holds_alternative<Reshape>(op)) return {add_value(outputs[0], inputs[0].constant().data)};
    const bool is_kept = keeps_quantized_ && std::holds_alternative<Convert>(op) && inputs[0].element().is_quantized();
    if (evaluator_ != nullptr && !is_kept) return fold(op, inputs, outputs, bounds);
  }
  if (graph_.nodes.size() == kMaxNodes)
    fail(ErrorCode::kLimitExceeded, "the graph is over the limit of ", kMaxNodes, " nodes");
  for (const TensorType& type : outputs) results.push_back(add_value(type, nullptr));
  graph_.nodes.push_back({std::move(op), inputs, results, bounds, label_});
  return results;
}

}  // namespace tensorlane
