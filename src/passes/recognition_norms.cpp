// Converters agree on how a norm finds its deviation, but they multiply out (x - mean) / deviation * scale + bias in
// many ways. So the first part is matched node by node, and the second by the algebra that its nodes amount to.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/budget.h"
#include "graph/shape_rules.h"
#include "passes/recognition.h"

namespace tensorlane {
namespace {

// The most nodes on a path from the root of the variance to the result.
constexpr int kLongestPath = 10;

// (of_x * x + of_mean * mean + of_one) / deviation * scale + bias. The last three are optional.
struct Expression {
  int of_x = 0;
  int of_mean = 0;
  int of_one = 0;
  bool is_divided = false;
  Value scale{};
  Value bias{};
};

using MaybeExpression = std::optional<Expression>;

MaybeExpression product(MaybeExpression a, MaybeExpression b) {
  if (!a || !b) return {};
  if (b->of_one == 0) std::swap(a, b);
  if (b->of_x != 0 || b->of_mean != 0 || std::abs(b->of_one) != 1 || a->bias || b->bias || (a->scale && b->scale) ||
      (a->is_divided && b->is_divided))
    return {};
  return Expression{a->of_x * b->of_one, a->of_mean * b->of_one, a->of_one * b->of_one, a->is_divided || b->is_divided,
                    a->scale ? a->scale : b->scale};
}

MaybeExpression negated(const MaybeExpression& a) { return product(a, Expression{.of_one = -1}); }

MaybeExpression sum(const MaybeExpression& a, const MaybeExpression& b) {
  if (!a || !b || a->is_divided != b->is_divided || a->scale != b->scale || (a->bias && b->bias)) return {};
  return Expression{a->of_x + b->of_x, a->of_mean + b->of_mean,    a->of_one + b->of_one, a->is_divided,
                    a->scale,          a->bias ? a->bias : b->bias};
}

// Whether `x` broadcasts as a tensor of `shape` does.
bool lies_like(Value x, const Shape& shape) {
  return x.rank() <= shape.size() && joined(Shape(shape.size() - x.rank(), 1), x.shape()) == shape;
}

class NormMatcher {
 public:
  NormMatcher(const Dataflow& flow, const Node& root) : flow_(flow), root_(root.output()) {}

  Match match() {
    if (!find_variance()) return {};
    // If nothing else reads the inner values, every path from the root leads to the result. The longest match wins,
    // since it has the scale and the bias.
    Match match{};
    Value y = root_;
    for (int step = 0; step < kLongestPath && flow_.last_reader(y) != nullptr; ++step) {
      y = flow_.last_reader(y)->output();
      const MaybeExpression e = expression_of(y, kLongestPath);
      if (!e || e->of_x != 1 || e->of_mean != (norm_.op == NormOp::kLayer ? -1 : 0) || e->of_one != 0 ||
          !e->is_divided || !is_private(y))
        continue;
      const Shape sizes = permuted(x_.shape(), norm_.axes);
      match = {y, norm_, {x_, e->scale, e->bias}, {x_.shape(), sizes, sizes}};
    }
    return match;
  }

 private:
  // The shape that a mean has if it keeps its axes. It is empty for any other value.
  Shape shape_of_mean(Value mean) const {
    const Node* node = flow_.maker(mean);
    const Reduce* reduce = node != nullptr ? node->as<Reduce>() : nullptr;
    if (reduce == nullptr || reduce->op != ReduceOp::kMean) return {};
    return reduce_shape(node->inputs[0].shape(), reduce->axes, true);
  }

  bool is_mean_of(Value mean, Value x) const {
    return shape_of_mean(mean) == kept_ && flow_.maker(mean)->inputs[0] == x;
  }

  // Whether the node's operands are some value and its mean.
  bool centers(const Node* node) const {
    return node != nullptr && lies_like(node->inputs[1], kept_) &&
           is_mean_of(flow_.unreshaped(node->inputs[1]), node->inputs[0]);
  }

  Value base_of_square(Value squares) const {
    if (const Node* node = flow_.made_by(squares, UnaryOp::kSquare)) return node->inputs[0];
    if (const Node* node = flow_.made_by(squares, BinaryOp::kMul);
        node != nullptr && node->inputs[0] == node->inputs[1])
      return node->inputs[0];
    const Node* power = flow_.made_by(squares, BinaryOp::kPow);
    return power != nullptr && scalar_in(power->inputs[1]) == 2 ? power->inputs[0] : Value();
  }

  // Matches root(mean(square(x or x - mean(x))) + epsilon).
  bool find_variance() {
    const Node* add = flow_.made_by(flow_.unreshaped(flow_.maker(root_)->inputs[0]), BinaryOp::kAdd);
    if (add == nullptr) return false;
    const size_t side = add->inputs[0].is_constant() ? 0 : 1;
    norm_.epsilon = scalar_in(add->inputs[side]).value_or(-1);
    const Value variance = flow_.unreshaped(add->inputs[1 - side]);
    kept_ = shape_of_mean(variance);
    if (kept_.empty() || !std::isfinite(norm_.epsilon) || norm_.epsilon < 0) return false;

    const Value squares = flow_.maker(variance)->inputs[0];
    x_ = base_of_square(squares);
    const Node* difference =
        x_ ? flow_.made_by(x_, BinaryOp::kSub) : flow_.made_by(squares, BinaryOp::kSquaredDifference);
    norm_.op = centers(difference) ? NormOp::kLayer : NormOp::kRms;
    if (norm_.op == NormOp::kLayer) x_ = difference->inputs[0];
    if (!x_ || x_.shape() != squares.shape() || x_.count() == 0) return false;
    parameter_ = x_.shape();
    for (size_t axis = 0; axis < kept_.size(); ++axis) {
      if (kept_[axis] == parameter_[axis]) {
        parameter_[axis] = 1;
      } else {
        norm_.axes.push_back(static_cast<int64_t>(axis));
      }
    }
    return !norm_.axes.empty();
  }

  // A value has an expression only if it has the shape of x, or holds one number for each mean, in their order.
  MaybeExpression expression_of(Value y, int depth) const {
    charge_work(64);
    if (y == x_) return Expression{.of_x = 1};
    if (y == root_ && flow_.made_by(y, UnaryOp::kRsqrt) != nullptr) return Expression{.of_one = 1, .is_divided = true};
    if (is_mean_of(y, x_)) return Expression{.of_mean = 1};
    const Node* node = flow_.maker(y);
    const bool is_full = y.shape() == x_.shape();
    if (node == nullptr || depth == 0 || (!is_full && y.count() != root_.count())) return {};
    if (node->as<Reshape>() != nullptr && !is_full) return expression_of(node->inputs[0], depth - 1);
    if (flow_.made_by(y, UnaryOp::kNeg) != nullptr) return negated(expression_of(node->inputs[0], depth - 1));
    const auto* binary = node->as<Binary>();
    if (binary == nullptr) return {};
    for (const Value input : node->inputs) {
      if (is_full && !input.is_constant() && input.shape() != x_.shape() && !lies_like(input, kept_)) return {};
    }
    return combine(binary->op, node->inputs[0], node->inputs[1], is_full, depth - 1);
  }

  MaybeExpression combine(BinaryOp op, Value a, Value b, bool is_full, int depth) const {
    const auto is_parameter = [&](Value c) { return is_full && c.is_constant() && lies_like(c, parameter_); };
    const auto factor = [&](Value c) -> MaybeExpression {
      if (is_parameter(c)) return Expression{.of_one = 1, .scale = c};
      if (const double number = scalar_in(c).value_or(0); std::fabs(number) == 1)
        return Expression{.of_one = number > 0 ? 1 : -1};
      return expression_of(c, depth);
    };
    if (op == BinaryOp::kMul) return product(factor(a), factor(b));
    if (op == BinaryOp::kDiv && flow_.unreshaped(b) == root_ && flow_.made_by(root_, UnaryOp::kSqrt) != nullptr)
      return product(factor(a), Expression{.of_one = 1, .is_divided = true});
    if (op != BinaryOp::kAdd && op != BinaryOp::kSub) return {};
    if (op == BinaryOp::kAdd && b.is_constant()) std::swap(a, b);
    MaybeExpression right = expression_of(b, depth);
    if (op == BinaryOp::kSub) right = negated(right);
    if (!right || scalar_in(a) == 0) return right;
    if (!is_parameter(a)) return sum(expression_of(a, depth), right);
    if (right->bias) return {};
    right->bias = a;
    return right;
  }

  // Whether the values between x and `y` have no readers but each other.
  bool is_private(Value y) const {
    // A value is listed once for each read, and its own inputs the first time.
    Values reads{y};
    for (size_t i = 0; i < reads.size(); ++i) {
      if (std::ranges::count(std::span(reads).first(i), reads[i]) > 0) continue;
      for (const Value input : flow_.maker(reads[i])->inputs) {
        if (input != x_ && !input.is_constant()) reads.push_back(input);
      }
      if (reads.size() > 64) return false;
    }
    return std::ranges::all_of(
        reads, [&](Value each) { return each == y || std::ranges::count(reads, each) == flow_.readers(each); });
  }

  const Dataflow& flow_;
  // The deviation, or its inverse.
  Value root_;
  Value x_;
  Normalization norm_{};
  // The shapes of the mean and of the scale, with the rank of x.
  Shape kept_;
  Shape parameter_;
};

}  // namespace

Match match_normalization(const Dataflow& flow, const Node& root) { return NormMatcher(flow, root).match(); }

}  // namespace tensorlane
