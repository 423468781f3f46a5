// Attention is a product, an optional scale, an optional mask, a softmax and a product. Converters merge the batch, the
// heads or the queries for the products, so reshapes of those axes may lie between the steps. PyTorch's exporters scale
// the queries and the keys instead of the scores, and replace the softmax's NaNs with 0.
#include <cmath>
#include <utility>

#include "passes/recognition.h"

namespace tensorlane {
namespace {

// The most nodes between a factor and the product.
constexpr int kLongestPath = 8;

Shape batch_of(Value x) { return axes_between(x.shape(), 0, x.rank() - 2); }

// Whether the node is a reshape that keeps the last axis.
bool regroups_rows(const Node* node) {
  if (node == nullptr || node->as<Reshape>() == nullptr) return false;
  const Value x = node->inputs[0];
  const Value y = node->output();
  return x.rank() >= 2 && y.rank() >= 2 && x.dim(-1) == y.dim(-1);
}

// A product with a constant is a dense layer, whose weights a backend packs.
bool is_product(const Node* node) {
  return node != nullptr && node->as<MatMul>() != nullptr && !node->bias() && !node->inputs[1].is_constant();
}

// The node that makes `x`, apart from regrouping, if nothing else reads its result.
const Node* step_before(const Dataflow& flow, Value x) {
  while (flow.readers(x) == 1 && regroups_rows(flow.maker(x))) x = flow.maker(x)->inputs[0];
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

// The same, for a product that may be masked after that. `scores` then becomes the masked ones.
const Node* find_masked_product(const Dataflow& flow, Value& scores, Attention& attention, Value& mask) {
  if (const Node* product = find_product(flow, scores, attention.scale)) return product;
  const Node* node = step_before(flow, scores);
  if (node == nullptr) return nullptr;
  scores = node->output();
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
    // The scores may gain axes of size 1 here, in place of a reshape.
    if (node->inputs[side].count() != scores.count()) continue;
    if (const Node* product = find_product(flow, node->inputs[side], attention.scale)) return product;
  }
  return nullptr;
}

// Follows the shares to the value that the second product should read. It is omitted if they have other readers.
Value final_shares(const Dataflow& flow, Value shares, bool& zeroes_nans) {
  const Node* select = flow.last_reader(shares);
  if (flow.readers(shares) == 3 && select != nullptr && select->as<Select>() != nullptr) {
    const Node* test = flow.made_by(select->inputs[2], BinaryOp::kNotEqual);
    if (test == nullptr || test->inputs != Values{shares, shares} || flow.readers(test->output()) != 1 ||
        select->inputs[1] != shares || select->output().shape() != shares.shape() || scalar_in(select->inputs[0]) != 0)
      return {};
    zeroes_nans = true;
    shares = select->output();
  }
  while (flow.readers(shares) == 1 && regroups_rows(flow.last_reader(shares)))
    shares = flow.last_reader(shares)->output();
  return flow.readers(shares) == 1 ? shares : Value();
}

// Moves the factors of the queries or the keys into the scale, if nothing else reads what they make. One over 1 stays,
// since it could overflow on the other operand, and so does a negative one, which may end a norm's match.
void take_factors(const Dataflow& flow, Value x, double& scale, Values& factors) {
  for (int step = 0; step < kLongestPath && flow.readers(x) == 1 && flow.maker(x) != nullptr; ++step) {
    const Node& node = *flow.maker(x);
    if (flow.made_by(x, BinaryOp::kMul) != nullptr) {
      const size_t side = node.inputs[0].is_constant() ? 0 : 1;
      const double factor = scalar_in(node.inputs[side]).value_or(0);
      if (factor <= 0 || factor > 1 || node.inputs[1 - side].shape() != x.shape() ||
          !std::isnormal(static_cast<float>(scale * factor)))
        return;
      scale *= factor;
      factors.push_back(x);
      x = node.inputs[1 - side];
    } else if (node.as<Reshape>() != nullptr || node.as<Transpose>() != nullptr || node.as<Broadcast>() != nullptr) {
      x = node.inputs[0];
    } else {
      return;
    }
  }
}

// Gives the shape in which `x` meets scores of `shape`, if it met them in the shape of `own`. It is empty if there is
// none. The keys or the values of several rows of heads then broadcast.
Shape regrouped(Value x, Value own, Shape shape, bool is_queries) {
  if (own.shape() == shape) return x.shape();
  // An operand that broadcasts cannot be regrouped, and WebNN's products may take no more than four axes.
  if (batch_of(x) != batch_of(own) || shape.size() > 4) return {};
  shape.back() = x.dim(-1);
  if (is_queries) return shape;
  int64_t rows = std::exchange(shape.end()[-2], x.dim(-2));
  for (size_t axis = shape.size() - 2; axis-- > 0 && rows < own.dim(-2);) rows *= std::exchange(shape[axis], 1);
  return rows == own.dim(-2) ? shape : Shape();
}

}  // namespace

Match match_attention(const Dataflow& flow, const Node& softmax) {
  Attention attention{};
  attention.denormals = softmax.as<Softmax>()->denormals;
  Value mask;
  Value scores = softmax.inputs[0];
  const Node* first = find_masked_product(flow, scores, attention, mask);
  const Value shares = first != nullptr ? final_shares(flow, softmax.output(), attention.zeroes_nans) : Value();
  const Node* second = shares ? flow.last_reader(shares) : nullptr;
  if (!is_product(second) || second->inputs[0] != shares) return {};
  attention.keys_are_columns = !first->as<MatMul>()->transpose_b;

  Match match{second->output(), {}, {first->inputs[0], first->inputs[1], second->inputs[1]}, {}};
  for (size_t i = 0; i < 3; ++i) {
    const Value x = match.inputs[i];
    if (x.count() == 0) return {};
    match.shapes.push_back(regrouped(x, i < 2 ? first->output() : shares, (mask ? scores : shares).shape(), i == 0));
    if (match.shapes.back().empty()) return {};
    if (i < 2) take_factors(flow, x, attention.scale, match.factors);
  }
  match.op = attention;
  match.inputs.push_back(mask);
  match.shapes.push_back(mask ? mask.shape() : Shape());
  match.values_are_columns = second->as<MatMul>()->transpose_b;
  return match;
}

}  // namespace tensorlane
