// The builder's bookkeeping: values and nodes.
#include "graph/builder.h"

#include <algorithm>

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {
namespace {

constexpr double kStepsPerValue = 64;

// The element type of a tensor under another shape. There is none if its axis of channels is merged or split.
std::optional<ElementType> reshaped_element(const TensorType& type, const Shape& shape) {
  if (!type.element.is_per_channel()) return type.element;
  Quantization quantization = *type.element.quantization();
  const AxisSplit channels(type.shape, quantization.axis);
  for (quantization.axis = 0; quantization.axis < shape.size(); ++quantization.axis) {
    const AxisSplit split(shape, quantization.axis);
    if (split.outer == channels.outer && split.size == channels.size) return ElementType(type.dtype(), quantization);
  }
  return std::nullopt;
}

}  // namespace

Graph Builder::finish(Values outputs) && {
  graph_.outputs = std::move(outputs);
  if (!keeps_folded_) remove_dead_nodes(graph_);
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
  return add_node(std::move(op), inputs, {&output, 1}, bounds).front();
}

// `op` has folded `x` into `y`. A quantized form follows the moves by which importers lay weights out.
void Builder::note_quantized_form(const Op& op, Value x, Value y) {
  if (y.dtype() != DType::kFloat32) return;
  Value form;
  if (std::holds_alternative<Convert>(op) && x.element().is_quantized()) {
    form = x;
  } else if (x.id() < quantized_forms_.size() && quantized_forms_[x.id()]) {
    const Value source = constant(quantized_forms_[x.id()]);
    if (const auto* moved = std::get_if<Transpose>(&op)) {
      form = transpose(source, moved->permutation);
    } else if (const auto element = reshaped_element(source.type(), y.shape());
               element && std::holds_alternative<Reshape>(op)) {
      form = reinterpret(source, {*element, y.shape()});
    } else if (const auto* range = std::get_if<Slice>(&op); range != nullptr && !source.element().is_per_channel()) {
      form = slice(source, *range, y.shape());
    }
  }
  if (!form) return;
  quantized_forms_.resize(graph_.values.size());
  quantized_forms_[y.id()] = form.operand();
}

Values Builder::emit(Op op, const Values& inputs, const std::vector<TensorType>& outputs, Bounds bounds) {
  return add_node(std::move(op), inputs, outputs, bounds);
}

Values Builder::add_node(Op&& op, const Values& inputs, std::span<const TensorType> outputs, Bounds bounds) {
  if (!(bounds.min <= bounds.max))
    malformed("the bounds ", double{bounds.min}, " and ", double{bounds.max}, " are empty");
  Values results;
  if (std::ranges::all_of(outputs, [](const TensorType& type) { return type.byte_size() == 0; })) {
    for (const TensorType& type : outputs) results.push_back(constant(Tensor::uninitialized(type)));
    return results;
  }
  if (std::ranges::all_of(inputs, &Value::is_constant)) {
    if (std::holds_alternative<Reshape>(op)) {
      results = {add_value(outputs[0], inputs[0].operand().data)};
    } else if (evaluator_ != nullptr) {
      results = fold(op, inputs, outputs, bounds);
    }
    if (!results.empty() && inputs.size() == 1) note_quantized_form(op, inputs[0], results[0]);
    if (!results.empty() && !keeps_folded_) return results;
  }
  if (graph_.nodes.size() == kMaxNodes)
    fail(ErrorCode::kLimitExceeded, "the graph is over the limit of ", kMaxNodes, " nodes");
  for (size_t i = results.size(); i < outputs.size(); ++i) results.push_back(add_value(outputs[i], nullptr));
  graph_.nodes.push_back({std::move(op), inputs, results, bounds, label_});
  return results;
}

}  // namespace tensorlane
