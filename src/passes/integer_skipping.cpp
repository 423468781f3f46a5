#include "passes/integer_skipping.h"

#include <algorithm>

#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// Whether the node sums products of bytes. Nothing else asks for float64 sums of float32, or has a centered input.
bool sums_bytes(const Node& node) {
  return has_weights(node.op) && node.inputs[0].dtype() == DType::kFloat32 &&
         (node.output().dtype() == DType::kFloat64 || dynamic_range_of(node.op) == DynamicRange::kCentered);
}

bool is_plain_integer(Value x) { return is_integer(x.dtype()) && !x.element().is_quantized(); }

bool makes_bytes(const Node& node) {
  return node.as<Convert>() != nullptr && node.inputs[0].dtype() == DType::kFloat32 &&
         node.output().element() == DType::kUint8;
}

// Computes float64 sums on the kernels for float32. It splits the input into digits so small that their sums are exact.
Value sum_by_digits(Builder& b, const Node& node, Values inputs) {
  const Value weights = inputs[1];
  const int64_t terms = node.as<MatMul>() != nullptr ? inputs[0].dim(-1) : weights.count() / node.output().dim(-1);
  const int64_t base = (1 << 24) / (255 * std::max<int64_t>(terms, 1));
  if (base < 2 || node.bias()) return copy_node(b, node, inputs)[0];
  Value rest = inputs[0];
  Value total;
  for (int64_t unit = 1; rest; unit *= base) {
    const Value size = b.scalar(static_cast<double>(base));
    const Value next = unit * base < 255 ? b.unary(UnaryOp::kFloor, b.div(rest, size)) : Value();
    inputs[0] = next ? b.sub(rest, b.mul(next, size)) : rest;
    const Value sums = b.convert(b.emit(node.op, inputs, {{{}, node.output().shape()}})[0], DType::kFloat64);
    total = total ? b.add(total, b.mul(sums, b.scalar(static_cast<double>(unit), DType::kFloat64))) : sums;
    rest = next;
  }
  return total;
}

// A Rewriter. It still makes every integer tensor too, and the builder drops those that nobody reads.
class Skipper {
 public:
  explicit Skipper(const Graph& graph) : wholes_(graph.values.size()) {}

  Values operator()(Builder& b, const Node& node, const Values& inputs) {
    const Value y = node.output();
    const Whole from = wholes_[node.inputs[0].id()];
    if (from.floats && node.as<Convert>() != nullptr && y.dtype() == DType::kFloat32) return {from.floats};
    const bool is_wide = sums_bytes(node) && y.dtype() == DType::kFloat64;
    const Values results = is_wide ? Values{sum_by_digits(b, node, inputs)} : copy_node(b, node, inputs);
    Whole& to = wholes_[y.id()];
    const auto in_floats = [&](const Values& operands) {
      return y.dtype() == DType::kFloat32 ? results[0] : b.emit(node.op, operands, {{{}, y.shape()}})[0];
    };
    const auto* unary = node.as<Unary>();
    const auto* binary = node.as<Binary>();
    const bool adds = binary != nullptr && binary->op == BinaryOp::kAdd;
    if (y.dtype() == DType::kFloat32 && !node.bounds.is_open()) {
      // Bounds make a byte of a number that has been rounded, or of a sum of such numbers.
      const bool is_whole = (unary != nullptr && unary->op == UnaryOp::kRoundEven) ||
                            (adds && from.floats && wholes_[node.inputs[1].id()].floats);
      if (is_whole && node.bounds == Bounds{0, 255}) to = {results[0], Whole::kByte};
    } else if (!node.bounds.is_open()) {
      return results;
    } else if (sums_bytes(node)) {
      to = {in_floats(inputs), Whole::kSum};
    } else if (unary != nullptr && unary->op == UnaryOp::kRoundEven && y.dtype() == DType::kFloat32) {
      to = {results[0], Whole::kAny};
    } else if (!from.floats) {
      return results;
    } else if (node.as<Convert>() != nullptr) {
      if (is_plain_integer(y) && from.kind == (y.dtype() == DType::kUint8 ? Whole::kByte : Whole::kSum) &&
          (y.dtype() == DType::kUint8 || y.dtype() == DType::kInt32))
        to = from;
    } else if (node.as<Transpose>() != nullptr ||
               (node.as<Reshape>() != nullptr && y.element() == node.inputs[0].element())) {
      to = {in_floats({from.floats}), from.kind};
    } else if (adds && y.element() == DType::kInt32) {
      // Some quantizers add the bias before the cast.
      to = {in_floats({from.floats, b.convert(inputs[1], DType::kFloat32)}), Whole::kSum};
    }
    return results;
  }

 private:
  // A tensor of whole numbers as float32, and what is known of their range.
  struct Whole {
    enum Kind : uint8_t { kAny, kByte, kSum };

    Value floats;
    Kind kind = kAny;
  };

  // This is indexed by the id of a value in the old graph.
  std::vector<Whole> wholes_;
};

}  // namespace

void skip_integers(Graph& graph, Evaluator evaluator) {
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return sums_bytes(node) || makes_bytes(node); }))
    graph = rewrite(graph, evaluator, Skipper(graph));
}

}  // namespace tensorlane
