// Attention is a product, an optional scale, an optional mask, a softmax and a product. PyTorch's converter merges the
// batch and the heads for the products, so reshapes of those axes may lie between the steps.
#include <cmath>

#include "passes/recognition.h"

namespace tensorlane {
namespace {

Shape batch_of(Value x) { return axes_between(x.shape(), 0, x.rank() - 2); }

// Whether the node is a reshape that keeps the last two axes.
bool regroups_batch(const Node* node) {
  if (node == nullptr || node->as<Reshape>() == nullptr) return false;
  const Value x = node->inputs[0];
  const Value y = node->output();
  return x.rank() >= 2 && y.rank() >= 2 && x.dim(-1) == y.dim(-1) && x.dim(-2) == y.dim(-2);
}

// A product with a constant is a dense layer, whose weights a backend packs.
bool is_product(const Node* node) {
  return node != nullptr && node->as<MatMul>() != nullptr && !node->bias() && !node->inputs[1].is_constant();
}

// The node that makes `x`, apart from regrouping, if nothing else reads its result.
const Node* step_before(const Dataflow& flow, Value x) {
  while (flow.readers(x) == 1 && regroups_batch(flow.maker(x))) x = flow.maker(x)->inputs[0];
  return flow.readers(x) == 1 ? flow.maker(x) : nullptr;
}

// The product that gives `scores`, if there is one. It may be scaled.
const Node* find_product(const Dataflow& flow, Value scores, double& scale) {
  scale = 1;
  const Node* node = step_before(flow, scores);
  if (const Binary* binary = node != nullptr ? node->as<Binary>() : nullptr) {
    const size_t side = binary->op == BinaryOp::kMul && node->inputs[0].is_constant() ? 0 : 1;
    const std::optional<double> factor = scalar_in(node->inputs[side]);
    if (!factor || (binary->op != BinaryOp::kMul && binary->op != BinaryOp::kDiv)) return nullptr;
    scale = binary->op == BinaryOp::kMul ? *factor : 1 / *factor;
    if (!std::isnormal(static_cast<float>(scale))) return nullptr;
    node = step_before(flow, node->inputs[1 - side]);
  }
  return is_product(node) ? node : nullptr;
}

// The same, for a product that may be masked after that.
const Node* find_masked_product(const Dataflow& flow, Value scores, Attention& attention, Value& mask) {
  if (const Node* product = find_product(flow, scores, attention.scale)) return product;
  const Node* node = step_before(flow, scores);
  if (node == nullptr || node->output().shape() != scores.shape()) return nullptr;
  const bool selects = node->as<Select>() != nullptr;
  if (selects) {
    const std::optional<double> fill = scalar_in(node->inputs[1]);
    if (!fill) return nullptr;
    attention.masked_score = *fill;
  } else if (flow.made_by(node->output(), BinaryOp::kAdd) == nullptr) {
    return nullptr;
  }
  for (size_t side = 0; side < (selects ? 1 : 2); ++side) {
    mask = node->inputs[selects ? 2 : 1 - side];
    if (node->inputs[side].shape() != scores.shape()) continue;
    if (const Node* product = find_product(flow, node->inputs[side], attention.scale)) return product;
  }
  return nullptr;
}

}  // namespace

Match match_attention(const Dataflow& flow, const Node& softmax) {
  Attention attention{};
  attention.denormals = softmax.as<Softmax>()->denormals;
  Value mask;
  const Node* first = find_masked_product(flow, softmax.inputs[0], attention, mask);
  Value shares = softmax.output();
  while (flow.readers(shares) == 1 && regroups_batch(flow.last_reader(shares)))
    shares = flow.last_reader(shares)->output();
  const Node* second = flow.last_reader(shares);
  if (first == nullptr || flow.readers(shares) != 1 || !is_product(second) || second->inputs[0] != shares ||
      second->as<MatMul>()->transpose_b)
    return {};
  attention.keys_are_columns = !first->as<MatMul>()->transpose_b;

  Match match{second->output(), attention, {first->inputs[0], first->inputs[1], second->inputs[1]}, {}};
  const Shape batch = batch_of(softmax.output());
  for (size_t i = 0; i < 3; ++i) {
    const Value x = match.inputs[i];
    const Shape grouped = batch_of(i < 2 ? first->output() : shares);
    // An operand that broadcasts cannot be regrouped, and WebNN's products may take no more than four axes.
    if (x.count() == 0 || (grouped != batch && (batch_of(x) != grouped || batch.size() > 2))) return {};
    match.shapes.push_back(grouped == batch ? x.shape() : joined(batch, {x.dim(-2), x.dim(-1)}));
  }
  match.inputs.push_back(mask);
  match.shapes.push_back(mask ? mask.shape() : Shape());
  return match;
}

}  // namespace tensorlane
