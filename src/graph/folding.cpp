// Constant folding. A small result is computed at once. A large one is deferred, and named by how it is derived, so
// that the stages of a model agree on which weights are the same without holding or comparing them.
#include <algorithm>
#include <bit>
#include <utility>

#include "base/budget.h"
#include "base/sha256.h"
#include "base/text.h"
#include "graph/block_quantized.h"
#include "graph/builder.h"
#include "graph/work.h"

namespace tensorlane {
namespace {

constexpr size_t kLargestSmallBytes = 4096;
// Each read of a deferred constant goes through its whole chain, on the stack. A step that is more than a pass over
// the elements counts as several.
constexpr int kMaxDepth = 128;
constexpr int kCostOfHeavyStep = 16;
// A deferred constant is computed again for each part that is taken from it, as when a table is cut into its rows.
// After this many such readers the builder holds its data, and folds them at once.
constexpr int kMaxDeferredReaders = 16;
// Reference kernels copy their operands as doubles, so they are given this many elements at a time.
constexpr size_t kPartElements = 1 << 16;

// Spells out every attribute of a node that is one pass over its elements and cannot fail. The result is empty for any
// other node. The structured bindings stop compiling when an attribute is added.
std::string attributes_of(const Op& op, const ElementType& input) {
  if (const auto* unary = std::get_if<Unary>(&op)) {
    const auto& [kind, alpha, denormals] = *unary;
    return text(Ints{static_cast<int>(kind), std::bit_cast<int32_t>(alpha), static_cast<int>(denormals)});
  }
  if (const auto* binary = std::get_if<Binary>(&op)) {
    using enum BinaryOp;
    const auto& [kind] = *binary;
    const bool can_fail = !input.is_real() && (kind == kDiv || kind == kFloorDiv || kind == kFloorMod || kind == kPow);
    return can_fail ? "" : text(static_cast<int>(kind));
  }
  if (const auto* transpose = std::get_if<Transpose>(&op)) {
    const auto& [permutation] = *transpose;
    return text(permutation);
  }
  if (const auto* concat = std::get_if<Concat>(&op)) {
    const auto& [axis] = *concat;
    return text(axis);
  }
  if (const auto* slice = std::get_if<Slice>(&op)) {
    const auto& [starts, strides] = *slice;
    return text(starts, strides);
  }
  if (const auto* pad = std::get_if<Pad>(&op)) {
    const auto& [before, after, value] = *pad;
    return text(before, after, std::bit_cast<int64_t>(value));
  }
  static_assert(std::is_empty_v<Convert> && std::is_empty_v<Select> && std::is_empty_v<Broadcast>);
  const bool has_none = std::holds_alternative<Convert>(op) || std::holds_alternative<Select>(op) ||
                        std::holds_alternative<Broadcast>(op);
  return has_none ? "none" : "";
}

// Slices an axis from `first` to `last`. All the axes before it must have the size 1.
Tensor part_of(const Tensor& tensor, size_t axis, int64_t first, int64_t last) {
  TensorType type = tensor.type;
  const size_t stride = tensor.bytes.size() / type.shape[axis];
  type.shape[axis] = last - first;
  if (type.element.is_per_channel() && type.element.quantization()->axis == axis) {
    const auto& [scales, zero_points, along, ties_to_even] = *type.element.quantization();
    type.element = {type.dtype(),
                    {{scales.data() + first, scales.data() + last},
                     {zero_points.data() + first, zero_points.data() + last},
                     along,
                     ties_to_even}};
  }
  return {type, tensor.bytes.slice(first * stride, (last - first) * stride)};
}

// A node whose inputs are all constants, apart from the graph that it was in.
struct Computation {
  std::vector<Tensor> run(std::span<const Bytes> data) const {
    charge_work(work);
    std::vector<Tensor> arguments;
    std::vector<Tensor> results;
    for (size_t i = 0; i < data.size(); ++i) arguments.push_back({inputs[i], data[i]});
    for (const TensorType& type : outputs) results.push_back(Tensor::uninitialized(type));
    const bool is_elementwise =
        std::holds_alternative<Unary>(op) || std::holds_alternative<Binary>(op) || std::holds_alternative<Convert>(op);
    if (is_elementwise && !outputs[0].element.is_quantized()) {
      run_in_parts(arguments, results[0]);
    } else {
      evaluate(op, bounds, arguments, results);
    }
    return results;
  }

  void run_in_parts(const std::vector<Tensor>& arguments, const Tensor& result) const {
    if (result.count() <= kPartElements) return evaluate(op, bounds, arguments, {&result, 1});
    const Shape& shape = result.shape();
    size_t axis = 0;
    while (shape[axis] == 1) ++axis;
    for (int64_t half = 0; half < 2; ++half) {
      const int64_t first = half * shape[axis] / 2;
      const int64_t last = (half + 1) * shape[axis] / 2;
      std::vector<Tensor> parts = arguments;
      for (Tensor& part : parts) {
        const size_t missing = shape.size() - part.shape().size();
        if (axis >= missing && part.shape()[axis - missing] > 1) part = part_of(part, axis - missing, first, last);
      }
      run_in_parts(parts, part_of(result, axis, first, last));
    }
  }

  std::string name(const std::string& attributes) const {
    std::string all = text(op.index(), " ", attributes, " ", std::bit_cast<int64_t>(bounds), " ",
                           reinterpret_cast<uintptr_t>(evaluate));
    for (const auto* types : {&inputs, &outputs}) {
      for (const TensorType& type : *types) all += text(type.shape, type.element.identity());
    }
    // A long name has scales for each channel, and is not worth keeping.
    return all.size() < 256 ? all : sha256(all);
  }

  Evaluator evaluate;
  Op op;
  Bounds bounds;
  double work;
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
};

// Most folds are arithmetic on shapes. This gives nothing if a result may have to be deferred, or an operand is.
Tensor fold_small(Evaluator evaluate, const Op& op, const Values& inputs, std::span<const TensorType> outputs,
                  Bounds bounds, double work) {
  if (outputs.size() != 1 || outputs[0].byte_size() > kLargestSmallBytes) return {};
  std::vector<Tensor> arguments;
  arguments.reserve(inputs.size());
  for (const Value input : inputs) {
    ConstantTensor operand = input.operand();
    if (operand.data->is_deferred()) return {};
    arguments.push_back({std::move(operand.type), operand.data->bytes()});
  }
  charge_work(work);
  Tensor result = Tensor::uninitialized(outputs[0]);
  evaluate(op, bounds, arguments, {&result, 1});
  return result;
}

}  // namespace

Values Builder::fold(const Op& op, const Values& inputs, std::span<const TensorType> outputs, Bounds bounds) {
  if (const auto gather = block_gather_kernel(op, inputs)) return fold(Opaque{gather}, {inputs[1]}, outputs, bounds);
  const auto* gather = std::get_if<Gather>(&op);
  if (gather != nullptr) {
    const auto [type, table] = inputs[0].operand();
    if (const Bytes stored = table->misaligned_bytes())
      return fold(op, {add_value(type, std::make_shared<const Constant>(stored, table->identity())), inputs[1]},
                  outputs, bounds);
  }

  const double work = plain_work_of(op, inputs, outputs[0]);
  if (const Tensor result = fold_small(evaluator_, op, inputs, outputs, bounds, work)) return {constant(result)};

  Computation computation{evaluator_, op, bounds, work, {}, {outputs.begin(), outputs.end()}};
  const std::string attributes = inputs.empty() ? "" : attributes_of(op, inputs[0].element());
  Constant::Derivation derivation;
  // What a deferred result would keep alive that the model does not hold anyway.
  double retained = 0;
  bool may_defer = true;
  bool has_origin = false;
  fold_reads_.resize(graph_.values.size());
  for (const Value input : inputs) {
    const Constant& source = *derivation.sources.emplace_back(input.operand().data);
    computation.inputs.push_back(input.type());
    has_origin |= source.has_origin();
    if (!source.has_origin() && !source.is_deferred()) retained += static_cast<double>(input.type().byte_size());
    may_defer &= source.depth() < kMaxDepth;
    const bool is_costly = source.is_deferred() && (attributes.empty() || outputs[0].count() < input.type().count());
    FoldReads& reads = fold_reads_[input.id()];
    if (!is_costly || ++reads.count <= kMaxDeferredReaders) continue;
    if (!reads.data) reads.data = source.bytes();
    may_defer = false;
  }
  const auto is_deferred = [&](const TensorType& type) {
    return may_defer && type.byte_size() > kLargestSmallBytes && retained < static_cast<double>(type.byte_size());
  };
  const auto deferred = [&](size_t output, std::string name) {
    derivation.name = std::move(name);
    derivation.compute = [computation, output](std::span<const Bytes> data) {
      return computation.run(data)[output].bytes;
    };
    return add_value(outputs[output], std::make_shared<const Constant>(derivation));
  };

  if (!attributes.empty() && is_deferred(outputs[0])) {
    derivation.blocks = blocks_after(op, inputs[0].operand(), outputs[0]);
    return {deferred(0, computation.name(attributes))};
  }

  // Any other node is computed now, so that its errors are the load's. A large result that derives from a file's
  // weights is then let go, and its digest stands in for the node's attributes. Those of a gather are quicker to name.
  std::vector<Bytes> data;
  for (const Value input : inputs) {
    const Bytes& held = fold_reads_[input.id()].data;
    data.push_back(held ? held : input.operand().data->bytes());
  }
  derivation.cost = kCostOfHeavyStep;
  Values results;
  for (const Tensor& result : computation.run(data)) {
    if (!has_origin || !is_deferred(result.type)) {
      results.push_back(constant(result));
    } else if (gather != nullptr) {
      const auto& [axis, batch_axes, rule] = *gather;
      results.push_back(deferred(0, computation.name(text(axis, " ", batch_axes, " ", static_cast<int>(rule)))));
    } else {
      results.push_back(deferred(results.size(), Constant(result.bytes).identity()));
    }
  }
  return results;
}

}  // namespace tensorlane
