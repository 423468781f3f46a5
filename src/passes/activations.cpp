// Each of these activations is a number times x times a gate, which is a function of x. Exporters multiply those in any
// order, so products are compared as lists of factors.
#include "passes/activations.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "passes/dataflow.h"

namespace tensorlane {
namespace {

// No spelling has products within products deeper than this.
constexpr int kDeepestProduct = 4;

// Exporters print their constants with 7 or more digits.
bool is_near(double number, double expected) { return std::fabs(number - expected) <= 3e-7 * expected; }

struct Product {
  double number = 1;
  Values factors{};

  // Whether this is `expected` times a power of `x`.
  bool is(double expected, Value x, size_t power) const {
    return is_near(number, expected) && factors == Values(power, x);
  }
};

class Matcher {
 public:
  explicit Matcher(const Graph& graph) : flow_(graph), makers_(graph.values.size()) {
    for (const Node& node : graph.nodes) makers_[node.output().id()] = &node;
  }

  // Gives the activation that computes `y`, and sets `x` to its input.
  std::optional<UnaryOp> match(Value y, Value& x) const {
    const Product product = product_of(y, {});
    for (size_t side = 0; side < 2 && product.factors.size() == 2; ++side) {
      x = product.factors[side];
      const Value gate = product.factors[1 - side];
      if (x.type() != y.type() || flow_.readers(gate) != 1) continue;
      if (is_hard_gate(gate, x, product.number)) return UnaryOp::kHardSwish;
      const Value curve = is_near(product.number, 0.5) ? less_number(flow_.made_by(gate, BinaryOp::kAdd), 1) : Value();
      if (!curve) continue;
      const Node* erf = flow_.made_by(curve, UnaryOp::kErf);
      if (erf != nullptr && product_of(erf->inputs[0], x).is(1 / std::numbers::sqrt2, x, 1)) return UnaryOp::kGelu;
      const Node* tanh = flow_.made_by(curve, UnaryOp::kTanh);
      if (tanh != nullptr && is_gelu_cubic(tanh->inputs[0], x)) return UnaryOp::kGeluTanh;
    }
    return std::nullopt;
  }

 private:
  // It does not look into `x`, nor into an inner value that has other readers.
  void collect(Value y, Value x, int depth, Product& product) const {
    const Node* node =
        y == x || depth == kDeepestProduct || (depth > 0 && flow_.readers(y) > 1) ? nullptr : flow_.maker(y);
    const std::optional<double> divisor =
        node != nullptr && flow_.made_by(y, BinaryOp::kDiv) != nullptr ? scalar_in(node->inputs[1]) : std::nullopt;
    if (const std::optional<double> number = scalar_in(y)) {
      product.number *= *number;
    } else if (divisor) {
      product.number /= *divisor;
      collect(node->inputs[0], x, depth + 1, product);
    } else if (node != nullptr &&
               (flow_.made_by(y, BinaryOp::kMul) != nullptr || flow_.made_by(y, UnaryOp::kSquare) != nullptr)) {
      collect(node->inputs.front(), x, depth + 1, product);
      collect(node->inputs.back(), x, depth + 1, product);
    } else {
      product.factors.push_back(y);
    }
  }

  Product product_of(Value y, Value x) const {
    Product product;
    collect(y, x, 0, product);
    return product;
  }

  // If the node adds `number` to some value, this gives that value.
  static Value less_number(const Node* add, double number) {
    for (size_t side = 0; side < 2 && add != nullptr; ++side) {
      if (is_near(scalar_in(add->inputs[side]).value_or(0), number)) return add->inputs[1 - side];
    }
    return {};
  }

  // Whether `number` times the gate is x / 6 + 1 / 2, clamped between 0 and 1.
  bool is_hard_gate(Value gate, Value x, double number) const {
    const Node* node = makers_[gate.id()];
    if (node == nullptr || gate.element() != x.element() || node->bounds.min != 0 ||
        !is_near(number * node->bounds.max, 1))
      return false;
    const double top = node->bounds.max;
    const auto* unary = node->as<Unary>();
    const auto* binary = node->as<Binary>();
    const Node* add = unary != nullptr && unary->op == UnaryOp::kClamp ? flow_.made_by(node->inputs[0], BinaryOp::kAdd)
                      : binary != nullptr && binary->op == BinaryOp::kAdd ? node
                                                                          : nullptr;
    const Value slope = less_number(add, top / 2);
    return slope && product_of(slope, x).is(top / 6, x, 1);
  }

  // Whether `y` is sqrt(2 / pi) times x + 0.044715 x^3, or times x times 1 + 0.044715 x^2.
  bool is_gelu_cubic(Value y, Value x) const {
    constexpr double kCubic = 0.044715;
    Product product = product_of(y, x);
    const size_t outside = std::erase(product.factors, x);
    if (!is_near(product.number, std::sqrt(2 / std::numbers::pi)) || outside > 1 || product.factors.size() != 1)
      return false;
    const Node* add = flow_.made_by(product.factors[0], BinaryOp::kAdd);
    for (size_t side = 0; side < 2 && add != nullptr; ++side) {
      if (product_of(add->inputs[side], x).is(1, x, 1 - outside) &&
          product_of(add->inputs[1 - side], x).is(kCubic, x, 3 - outside))
        return true;
    }
    return false;
  }

  Dataflow flow_;
  // By a value's id. Unlike the dataflow, it has the nodes with bounds too.
  std::vector<const Node*> makers_;
};

}  // namespace

void recognize_activations(Graph& graph) {
  const Matcher matcher(graph);
  std::vector<std::pair<Node*, Node>> found;
  for (Node& node : graph.nodes) {
    Value x;
    const std::optional<UnaryOp> op = node.as<Binary>() != nullptr ? matcher.match(node.output(), x) : std::nullopt;
    if (op) found.emplace_back(&node, Node{Unary{*op}, {x}, node.outputs, {}, node.label});
  }
  for (auto& [node, replacement] : found) *node = std::move(replacement);
  if (!found.empty()) remove_dead_nodes(graph);
}

}  // namespace tensorlane
