// Matrix multiplications.
#include <array>

#include "base/error.h"
#include "formats/recipe/method.h"
#include "graph/shape_rules.h"

namespace tensorlane::recipe {
namespace {

Value matmul(Builder& b, const MethodCall& call) { return b.matmul(call.input(), call.operand("b")); }

Value gemm(Builder& b, const MethodCall& call) {
  const auto scaled = [&](Value x, const char* factor) {
    return x && call.number(factor, 1) != 1 ? b.mul(x, b.scalar(call.number(factor, 1))) : x;
  };
  const Value x = call.flag("aTranspose") ? b.swap_last_axes(call.input()) : call.input();
  const Value weights = call.operand("b");
  const MatMul product{call.flag("bTranspose")};
  const Shape shape = matmul_shape(x.shape(), weights.shape(), product.transpose_b);
  const Value c = scaled(call.optional("c"), "beta");
  if (c && broadcast_shape(c.shape(), shape) != shape) invalid("cannot broadcast ", c.shape(), " to ", shape);
  const bool is_bias =
      c && c.rank() > 0 && c.count() == shape[1] && c.dim(-1) == shape[1] && call.number("alpha", 1) == 1;
  if (is_bias && (product.transpose_b || (weights.is_constant() && c.is_constant())))
    return b.matmul(x, weights, b.reshape(c, {shape[1]}), product);
  const Value y = scaled(b.matmul(x, weights, {}, product), "alpha");
  return c ? b.add(y, c) : y;
}

constexpr auto kMatmul = std::to_array<Rule>({{"a", kFloats, 2}, {"b", kFloats, 2}, {"output", kFloats, 2}});
constexpr auto kGemm =
    std::to_array<Rule>({{"a", kFloats, 2, 2}, {"b", kFloats, 2, 2}, {"c", kFloats, 0, 2}, {"output", kFloats, 2, 2}});

constexpr auto kMethods = std::to_array<Method>({
    {"gemm", gemm, kGemm},
    {"matmul", matmul, kMatmul},
});

}  // namespace

Methods matrix_methods() { return kMethods; }

}  // namespace tensorlane::recipe
