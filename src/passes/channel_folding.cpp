#include "passes/channel_folding.h"

#include <algorithm>
#include <cmath>

#include "passes/rewrite.h"

namespace tensorlane {
namespace {

// Scaling a filter makes a load slower. If each result takes more products than this, scaling the results costs little.
constexpr int64_t kDeepestScaledFilter = 1024;

bool is_constant_floats(Value x) { return x.is_constant() && x.dtype() == DType::kFloat32; }

bool is_float_convolution(const Node& node) {
  return has_weights(node.op) && node.as<MatMul>() == nullptr && node.output().dtype() == DType::kFloat32 &&
         node.inputs[0].dtype() == DType::kFloat32 && is_constant_floats(node.inputs[1]) &&
         (!node.bias() || is_constant_floats(node.bias()));
}

// Whether the convolution can take in a node, whose input at `side` is its result.
bool can_fold(const Node& conv, const Node& node, size_t side) {
  const Value y = node.output();
  const int64_t channels = conv.output().dim(3);
  if (y.dtype() != DType::kFloat32 || y.rank() == 0 || y.dim(-1) != channels || y.count() != conv.output().count())
    return false;
  if (const auto* unary = node.as<Unary>()) return unary->op == UnaryOp::kClamp;
  const auto* binary = node.as<Binary>();
  if (binary == nullptr) return node.as<Reshape>() != nullptr;
  const Value operand = node.inputs[1 - side];
  if (!is_constant_floats(operand) || (operand.count() > 1 && operand.count() != operand.dim(-1))) return false;
  if (binary->op == BinaryOp::kAdd || (binary->op == BinaryOp::kSub && side == 0)) return true;
  // Factors far from 1 could take weights out of float32's range.
  const auto is_moderate = [](double factor) { return std::fabs(factor) < 0x1p24 && std::fabs(factor) > 0x1p-60; };
  return binary->op == BinaryOp::kMul && conv.inputs[1].count() <= kDeepestScaledFilter * channels &&
         std::ranges::all_of(read_reals(operand.constant().tensor()),
                             [&](double factor) { return factor == 0 || is_moderate(factor); });
}

// Gives the convolution's operands, with a node that adds, subtracts or multiplies by `operand` folded in.
Values folded(Builder& b, const Node& conv, Values operands, BinaryOp op, Value operand) {
  const Shape channels{conv.output().dim(3)};
  operand = b.broadcast(b.reshape(operand, {-1}), channels);
  if (operands.size() == 2) operands.push_back(b.zeros({{}, channels}));
  operands[2] = b.binary(op, operands[2], operand);
  if (op == BinaryOp::kMul)
    operands[1] =
        b.mul(operands[1], b.reshape(operand, joined(channels, Shape(3 - output_channel_axis(conv.op, 4), 1))));
  return operands;
}

}  // namespace

void fold_channel_constants(Graph& graph, Evaluator evaluator) {
  // How a value can be computed by a convolution alone.
  struct Link {
    const Node* conv = nullptr;
    // Which input of the value's maker leads back to the convolution.
    size_t side = 0;
    bool is_bounded = false;
    // These are values of the new graph.
    Values operands{};
  };
  const std::vector<int> readers = count_readers(graph);
  std::vector<Link> links(graph.values.size());
  bool gains = false;
  for (const Node& node : graph.nodes) {
    Link& link = links[node.output().id()];
    link.is_bounded = !node.bounds.is_open();
    if (is_float_convolution(node)) link.conv = &node;
    for (size_t side = 0; side < node.inputs.size(); ++side) {
      const size_t id = node.inputs[side].id();
      if (links[id].conv == nullptr || links[id].is_bounded || readers[id] > 1 ||
          !can_fold(*links[id].conv, node, side))
        continue;
      link.conv = links[id].conv;
      link.side = side;
      // Backends fuse a clamp that comes right after its convolution.
      gains |= node.as<Binary>() != nullptr || (link.is_bounded && node.inputs[0] != link.conv->output());
    }
  }
  if (!gains) return;
  // Each link builds the whole convolution again, and the builder drops all but the last.
  graph = rewrite(graph, evaluator, [&](Builder& b, const Node& node, const Values& inputs) -> Values {
    Link& link = links[node.output().id()];
    if (link.conv == nullptr) return copy_node(b, node, inputs);
    link.operands = link.conv == &node ? inputs : links[node.inputs[link.side].id()].operands;
    if (const auto* binary = node.as<Binary>())
      link.operands = folded(b, *link.conv, link.operands, binary->op, inputs[1 - link.side]);
    b.set_label(link.conv->label);
    const Value y = b.emit(link.conv->op, link.operands, {link.conv->output().type()}, node.bounds)[0];
    return {b.reshape(y, node.output().shape())};
  });
}

}  // namespace tensorlane
