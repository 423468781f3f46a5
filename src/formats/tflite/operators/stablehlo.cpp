// StableHLO's element-wise operators, padding and sliding windows.
#include "formats/tflite/operators/stablehlo.h"

#include <algorithm>

#include "formats/tflite/lowering.h"
#include "ops/padding.h"
#include "ops/pairs.h"
#include "ops/windows.h"

namespace tensorlane::tflite {
namespace {

// LiteRT computes with the stored integers, which for a quantized sum or product is not what they mean.
ReduceOp reduction_for(Value x, ReduceOp kind) {
  if (x.element().is_quantized() && (kind == ReduceOp::kSum || kind == ReduceOp::kProduct))
    unsupported("cannot add or multiply ", x.type());
  if (x.dtype() != DType::kBool) return kind;
  return kind == ReduceOp::kSum || kind == ReduceOp::kMax ? ReduceOp::kMax : ReduceOp::kMin;
}

// LiteRT reads stored values, whatever scale they declare.
Value second_input(Builder& b, const Operator& op) {
  return b.reinterpret(op.input(1).require_dtype(op.input(0).dtype()), op.input(0).element());
}

Value combine(Builder& b, ReduceOp kind, Value x, Value y) {
  switch (reduction_for(x, kind)) {
    case ReduceOp::kSum: return b.add(x, y);
    case ReduceOp::kProduct: return b.mul(x, y);
    case ReduceOp::kMax: return b.binary(BinaryOp::kMax, x, y);
    default: return b.binary(BinaryOp::kMin, x, y);
  }
}

template <ReduceOp kKind>
Value arithmetic(Builder& b, const Operator& op) {
  return combine(b, kKind, op.input(0), second_input(b, op));
}

Value bitwise_and(Builder& b, const Operator& op) {
  if (op.input(0).dtype() == DType::kBool) return arithmetic<ReduceOp::kMin>(b, op);
  return each_integer_pair(b, op.input(0), op.input(1), common_bits);
}

Value shift_left(Builder& b, const Operator& op) {
  return each_integer_pair(b, op.input(0), op.input(1), shifted_left);
}

// Dilates the first input, and then pads it, both with the second. A negative amount cuts elements off.
Value spread(Builder& b, const Operator& op, const Ints& dilations, Pad amounts) {
  const Value fill = second_input(b, op);
  const Value x = dilated(b, op.input(0), dilations, fill);
  Slice kept{Ints(x.rank()), Ints(x.rank(), 1)};
  Shape counts = x.shape();
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    int64_t& before = amounts.before[axis];
    int64_t& after = amounts.after[axis];
    counts[axis] += before + after;
    kept.starts[axis] = counts[axis] == 0 ? 0 : std::max<int64_t>(-before, 0);
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
  }
  return b.slice(pad_with_scalar(b, x, amounts, fill), kept, counts);
}

Value pad(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::StablehloPadOptions>();
  const size_t rank = op.input(0).rank();
  Ints dilations = read_sizes(options.interior_padding(), rank);
  for (int64_t& dilation : dilations) ++dilation;
  return spread(b, op, dilations,
                {read_sizes(options.edge_padding_low(), rank), read_sizes(options.edge_padding_high(), rank)});
}

// The initial value counts once for the window, and once for each of its taps in the padding.
Value reduce_sliding(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::StablehloReduceWindowOptions>();
  const std::optional<ReduceOp> kind = read_reduction(op, options.body_subgraph_index());
  if (!kind) unsupported("its body must combine its arguments");
  const size_t rank = op.input(0).rank();
  const Ints sizes = read_sizes(options.window_dimensions(), rank);
  const Ints strides = read_sizes(options.window_strides(), rank, 1);
  const Ints dilations = read_sizes(options.window_dilations(), rank, 1);
  const Ints padding = read_sizes(options.padding(), 2 * rank, 0);
  std::vector<WindowAxis> window(rank);
  Pad amounts{Ints(rank), Ints(rank)};
  for (size_t axis = 0; axis < rank; ++axis) {
    window[axis] = {sizes[axis], strides[axis], dilations[axis]};
    amounts.before[axis] = padding[2 * axis];
    amounts.after[axis] = padding[2 * axis + 1];
  }
  const Value x = spread(b, op, read_sizes(options.base_dilations(), rank, 1), amounts);
  return combine(b, *kind, reduce_window(b, *kind, x, window), b.reshape(second_input(b, op), {}));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::STABLEHLO_ADD, arithmetic<ReduceOp::kSum>},
    {Code::STABLEHLO_AND, bitwise_and},
    {Code::STABLEHLO_MAXIMUM, arithmetic<ReduceOp::kMax>},
    {Code::STABLEHLO_MINIMUM, arithmetic<ReduceOp::kMin>},
    {Code::STABLEHLO_MULTIPLY, arithmetic<ReduceOp::kProduct>},
    {Code::STABLEHLO_PAD, pad},
    {Code::STABLEHLO_REDUCE_WINDOW, reduce_sliding},
    {Code::STABLEHLO_SHIFT_LEFT, shift_left},
});

std::optional<ReduceOp> reduction_of(Code code, bool is_bool) {
  switch (code) {
    using enum Code;
    case ADD:
    case STABLEHLO_ADD: return ReduceOp::kSum;
    case MUL:
    case STABLEHLO_MULTIPLY: return ReduceOp::kProduct;
    case MAXIMUM:
    case STABLEHLO_MAXIMUM: return ReduceOp::kMax;
    case MINIMUM:
    case STABLEHLO_MINIMUM: return ReduceOp::kMin;
    case LOGICAL_AND:
    case STABLEHLO_AND: return is_bool ? std::optional(ReduceOp::kMin) : std::nullopt;
    case LOGICAL_OR:
    case STABLEHLO_OR: return is_bool ? std::optional(ReduceOp::kMax) : std::nullopt;
    default: return {};
  }
}

}  // namespace

std::optional<ReduceOp> read_reduction(const Operator& op, int32_t subgraph) {
  const fb::SubGraph& body = op.file().subgraph(subgraph);
  const Ints arguments = ints_of(body.inputs());
  const Ints results = ints_of(body.outputs());
  if (arguments.size() != 2 || op.output_count() != 1) unsupported("it can only combine one tensor at a time");
  if (length_of(body.operators()) == 0 && results == Ints{arguments[1]}) return {};
  if (length_of(body.operators()) == 1) {
    const fb::Operator& step = *body.operators()->Get(0);
    const Ints operands = ints_of(step.inputs());
    const std::optional<ReduceOp> kind =
        reduction_of(op.file().code_of(step).builtin, op.input(0).dtype() == DType::kBool);
    if (kind && (operands == arguments || operands == Ints{arguments[1], arguments[0]}) &&
        ints_of(step.outputs()) == results &&
        options_of<fb::AddOptions>(step).fused_activation_function() == Activation::NONE &&
        options_of<fb::MulOptions>(step).fused_activation_function() == Activation::NONE)
      return reduction_for(op.input(0), *kind);
  }
  unsupported("subgraph ", subgraph, " must be one sum, product, maximum or minimum of its arguments");
}

Ints read_sizes(const flatbuffers::Vector<int64_t>* option, size_t count, std::optional<int64_t> otherwise) {
  Ints sizes = ints_of(option);
  if (sizes.empty() && otherwise) sizes.resize(count, *otherwise);
  if (sizes.size() != count ||
      std::ranges::any_of(sizes, [](int64_t size) { return size != static_cast<int32_t>(size); }))
    invalid("an option must hold ", count, " integers of 32 bits, but is ", sizes);
  return sizes;
}

Family stablehlo_operators() { return kOperators; }

}  // namespace tensorlane::tflite
