#include "passes/integer_skipping.h"

#include <algorithm>
#include <optional>

#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// Whether the node sums products of bytes. Nothing else asks for float64 sums of float32, or has a centered input.
bool sums_bytes(const Node& node) {
  return has_weights(node.op) && node.inputs[0].dtype() == DType::kFloat32 &&
         (node.output().dtype() == DType::kFloat64 || dynamic_range_of(node.op) == DynamicRange::kCentered);
}

bool adds(const Node& node) { return node.as<Binary>() != nullptr && node.as<Binary>()->op == BinaryOp::kAdd; }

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

// A tensor of whole numbers as float32, and the type of integer that is sure to hold them, if any is.
struct Whole {
  Value floats;
  std::optional<DType> fits{};
};

// A Rewriter. It still makes every integer tensor too, and the builder drops those that nobody reads.
class Skipper {
 public:
  explicit Skipper(const Graph& graph) : wholes_(graph.values.size()) {}

  Values operator()(Builder& b, const Node& node, const Values& inputs) {
    const Value y = node.output();
    if (const Value floats = whole(node, 0).floats;
        floats && node.as<Convert>() != nullptr && y.dtype() == DType::kFloat32)
      return {floats};
    const bool is_wide = sums_bytes(node) && y.dtype() == DType::kFloat64;
    const Values results = is_wide ? Values{sum_by_digits(b, node, inputs)} : copy_node(b, node, inputs);
    if (y.dtype() == DType::kFloat32 && is_rounded(node)) {
      wholes_[y.id()] = {results[0], node.bounds.is_open() ? std::nullopt : std::optional(DType::kUint8)};
    } else if (node.bounds.is_open()) {
      wholes_[y.id()] = follow(b, node, inputs, results[0]);
    }
    return results;
  }

 private:
  const Whole& whole(const Node& node, size_t input) const { return wholes_[node.inputs[input].id()]; }

  // Whether the node rounds, or adds numbers that were rounded, within no bounds but those of a uint8.
  bool is_rounded(const Node& node) const {
    if (!node.bounds.is_open() && node.bounds != Bounds{0, 255}) return false;
    const auto* unary = node.as<Unary>();
    return unary != nullptr ? unary->op == UnaryOp::kRoundEven
                            : adds(node) && whole(node, 0).floats && whole(node, 1).floats;
  }

  Whole follow(Builder& b, const Node& node, const Values& inputs, Value result) const {
    const Value y = node.output();
    const auto in_floats = [&](const Values& operands) {
      return y.dtype() == DType::kFloat32 ? result : b.emit(node.op, operands, {{{}, y.shape()}})[0];
    };
    if (sums_bytes(node)) return {in_floats(inputs), DType::kInt32};
    const Whole& from = whole(node, 0);
    if (!from.floats) return {};
    if (node.as<Convert>() != nullptr) return from.fits && y.element() == *from.fits ? from : Whole();
    if (node.as<Transpose>() != nullptr || (node.as<Reshape>() != nullptr && y.element() == node.inputs[0].element()))
      return {in_floats({from.floats}), from.fits};
    // Some quantizers add the bias before the cast.
    if (!adds(node) || y.element() != DType::kInt32) return {};
    return {in_floats({from.floats, b.convert(inputs[1], DType::kFloat32)}), DType::kInt32};
  }

  // This is indexed by the id of a value in the old graph.
  std::vector<Whole> wholes_;
};

}  // namespace

void skip_integers(Graph& graph, Evaluator evaluator) {
  if (std::ranges::any_of(graph.nodes, [](const Node& node) { return sums_bytes(node) || makes_bytes(node); }))
    graph = rewrite(graph, evaluator, Skipper(graph));
}

}  // namespace tensorlane
