#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "graph/graph.h"

namespace tensorlane {

// Computes one node. The graph has no kernels of its own, so the runtime lends it the reference backend's.
using Evaluator = void (*)(const Op& op, Bounds bounds, std::span<const Tensor> inputs,
                           std::span<const Tensor> outputs);

// How an arithmetic node stores its result. By default it is like its first operand, and unbounded.
struct Result {
  std::optional<ElementType> element{};
  Bounds bounds{};
};

// Adds nodes to a graph. Each call checks its operands and infers its result, so an invalid graph never exists.
//
// Arithmetic is on what elements mean. Its operands and result are either real (float or quantized, in any mix) or all
// of one plain type.
class Builder {
 public:
  // With an evaluator, a node whose inputs are all constants becomes a constant.
  explicit Builder(Evaluator evaluator = nullptr, bool is_exact = false) : evaluator_(evaluator), is_exact_(is_exact) {}

  Evaluator evaluator() const { return evaluator_; }
  // Whether integer results must be the format's own to the bit, even if only an opaque node can give them.
  bool is_exact() const { return is_exact_; }
  // Lists, by a value's id, the quantized constant that a folded one is the dequantization of. It may be cut short.
  const std::vector<ConstantTensor>& quantized_forms() const { return quantized_forms_; }
  // Labels the nodes that follow.
  void set_label(const std::string& label) { label_ = label; }
  // Makes room for this many nodes.
  void reserve(size_t nodes) { graph_.nodes.reserve(nodes); }
  // Keeps every node from now on, also one that is folded or that no output needs. The graph is then a record of how
  // each constant came about, and cannot be run.
  void keep_folded() { keeps_folded_ = true; }
  const std::vector<Node>& nodes() const { return graph_.nodes; }
  Graph finish(Values outputs) &&;

  Value input(const TensorType& type);
  Value constant(const ConstantTensor& constant);
  Value constant(const Tensor& tensor);
  Value scalar(double value, const ElementType& element = {});
  Value zeros(const TensorType& type) { return constant(Tensor::zeros(type)); }
  // A list of int32.
  Value indices(const Ints& values);

  Value unary(Unary op, Value x, const Result& result = {});
  Value unary(UnaryOp op, Value x, const Result& result = {}) { return unary(Unary{op}, x, result); }
  Value clamp(Value x, Bounds bounds);
  // The operands broadcast.
  Value binary(BinaryOp op, Value a, Value b, const Result& result = {});
  Value add(Value a, Value b, const Result& result = {}) { return binary(BinaryOp::kAdd, a, b, result); }
  Value sub(Value a, Value b, const Result& result = {}) { return binary(BinaryOp::kSub, a, b, result); }
  Value mul(Value a, Value b, const Result& result = {}) { return binary(BinaryOp::kMul, a, b, result); }
  Value div(Value a, Value b, const Result& result = {}) { return binary(BinaryOp::kDiv, a, b, result); }
  Value convert(Value x, const ElementType& element);
  // Converts quantized and 16-bit values to float32, and leaves others alone.
  Value dequantize(Value x);
  // Rounds float32 to a 16-bit float, for a format that permits more precision between its operators. `widen` then
  // gives `x` back, so a chain of such operators is rounded only at its end.
  Value narrow(Value x, DType dtype);
  // Converts a 16-bit float to float32, and leaves any other value alone.
  Value widen(Value x);
  Value select(Value condition, Value if_true, Value if_false);
  Value softmax(Value x, const Result& result = {}, Denormals denormals = Denormals::kFlushed, double fine_scale = 0);
  Value reduce(ReduceOp op, Value x, const Ints& axes, bool keep_axes, const Result& result = {});

  Value arg_extreme(Value x, int64_t axis, bool largest, DType index);
  // The positions of the `k` largest or least values along the last axis.
  Value top_k(Value x, int64_t k, bool largest);
  Value cumsum(Value x, int64_t axis, bool exclusive, const Result& result = {});

  // These three take an optional bias, one for each output channel. With a quantized input it is an integer, in units
  // of the input's scale times the weights'. Quantized weights need either such an input or a dynamic range.
  Value conv2d(Value x, Value filter, Value bias, const Conv2d& conv, const Result& result = {});
  Value conv_transpose2d(Value x, Value filter, Value bias, const ConvTranspose2d& conv, int64_t height, int64_t width,
                         const Result& result = {});
  // The axes before the last two broadcast.
  Value matmul(Value a, Value b, Value bias = {}, MatMul matmul = {}, const Result& result = {});

  Value pool2d(Value x, const Pool2d& pool, const Result& result = {});
  Value resize(Value x, Resize resize, int64_t height, int64_t width);

  // One size may be -1.
  Value reshape(Value x, const Shape& shape);
  Value expand_dims(Value x, int64_t axis);
  // Reads the same bytes as another type.
  Value reinterpret(Value x, const TensorType& type);
  Value reinterpret(Value x, const ElementType& element) { return reinterpret(x, {element, x.shape()}); }
  Value transpose(Value x, const Ints& permutation);
  Value swap_last_axes(Value x);
  Value broadcast(Value x, const Shape& shape);
  Value concat(const Values& parts, int64_t axis);
  Value slice(Value x, const Slice& slice, const Shape& counts);
  Value slice_axis(Value x, int64_t axis, int64_t start, int64_t count, int64_t stride = 1);
  Value reverse(Value x, int64_t axis);
  Value pad(Value x, const Pad& pad);
  // An index out of range fails the run.
  Value gather(Value x, Value indices, int64_t axis, size_t batch_axes = 0);
  Value gather(Value x, Value indices, const Gather& gather);
  Value flat_index(Value coordinates, const FlatIndex& index);
  // `x` broadcasts to `shape`. The updates have the shape of the indices, and then that of a row.
  Value scatter(Value x, const Shape& shape, Value indices, Value updates, Scatter scatter = {});
  // Writes `update` over `x`. `starts` has an integer for each axis, which is clamped so that the update fits.
  Value update_slice(Value x, Value update, Value starts);

  // The kernel must fill every output, and check whatever index it reads from its inputs.
  Values opaque(const Values& inputs, const std::vector<TensorType>& outputs, decltype(Opaque::kernel) kernel);

  Value opaque_one(const Values& inputs, const TensorType& output, decltype(Opaque::kernel) kernel,
                   Formula formula = {});

  // Adds a node that is known to be valid, such as a copy of another graph's.
  Values emit(Op op, const Values& inputs, const std::vector<TensorType>& outputs, Bounds bounds = {});

 private:
  Value add_value(const TensorType& type, std::shared_ptr<const Constant> constant);
  Values add_node(Op&& op, const Values& inputs, std::span<const TensorType> outputs, Bounds bounds);
  Value emit_one(Op op, const Values& inputs, const TensorType& output, Bounds bounds = {});
  Value emit_arithmetic(Op op, const Values& inputs, const Shape& shape, const Result& result);
  Value emit_weighted(Op op, Value x, Value weights, Value bias, const Shape& shape, const Result& result);
  Value emit_movement(Op op, const Values& inputs, const Shape& shape);
  void note_quantized_form(const Op& op, Value x, Value y);
  Values fold(const Op& op, const Values& inputs, std::span<const TensorType> outputs, Bounds bounds);

  // How many folded nodes have read a deferred constant, and its data once they are many.
  struct FoldReads {
    int count = 0;
    Bytes data;
  };

  Graph graph_;
  // This is indexed by a value's id.
  std::vector<FoldReads> fold_reads_;
  Evaluator evaluator_;
  bool is_exact_;
  bool keeps_folded_ = false;
  std::vector<ConstantTensor> quantized_forms_;
  // By a value's id, this is the float32 that `widen` gives for it. It may be cut short.
  Values wide_forms_;
  std::string label_;
};

// These describe a convolution or a matrix product: its weights' axis of output channels, and its dynamic range.
size_t output_channel_axis(const Op& op, size_t weights_rank);
DynamicRange dynamic_range_of(const Op& op);
bool has_weights(const Op& op);

}  // namespace tensorlane
