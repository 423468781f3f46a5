// Matrix products and determinants.
#include "formats/onnx/operators/matrix.h"

#include <algorithm>
#include <cmath>

#include "base/budget.h"
#include "formats/onnx/operators/formulas.h"
#include "graph/shape_rules.h"

namespace tensorlane::onnx {
namespace {

Value matmul(Builder& b, const Operator& op) {
  return multiply(b, op.input(0), op.input(1).require_dtype(op.input(0).dtype()));
}

Value grouped_matmul(Builder& b, const Operator& op) {
  const auto [rows, depth] = op.input(0).dims<2>();
  const Value groups = op.input(2);
  groups.require_shape({rows, groups.dims<2>()[1]});
  op.input(1).require_rank(3);
  const Value products = multiply(b, b.reshape(op.input(0), {rows, 1, 1, depth}), b.gather(op.input(1), groups, 0),
                                  {.transpose_b = op.get_flag("transB")});
  const Value y = b.reshape(products, joined(groups.shape(), {products.dim(-1)}));
  return op.has_input(3) ? b.add(y, b.gather(op.input(3), groups, 0).require_shape(y.shape())) : y;
}

// Gaussian elimination with partial pivoting, which destroys the matrix.
double determinant_of(std::span<double> matrix, size_t size) {
  const auto row = [&](size_t i) { return matrix.subspan(i * size, size); };
  double product = 1;
  for (size_t column = 0; column < size && product != 0; ++column) {
    size_t pivot = column;
    for (size_t i = column; i < size; ++i)
      pivot = std::fabs(row(i)[column]) > std::fabs(row(pivot)[column]) ? i : pivot;
    if (pivot != column) std::ranges::swap_ranges(row(pivot), row(column));
    product *= pivot == column ? row(column)[column] : -row(column)[column];
    for (size_t i = column + 1; i < size; ++i) {
      const double factor = row(i)[column] / row(column)[column];
      for (size_t j = column; j < size; ++j) row(i)[j] -= factor * row(column)[j];
    }
  }
  return product;
}

Value determinant(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  if (!is_float(x.dtype())) malformed("expected floats, found ", x.type());
  if (x.dim(-1) != x.dim(-2)) invalid("the matrices of ", x.shape(), " are not square");
  const size_t size = x.dim(-1);
  return b.opaque_one({x}, {x.element(), axes_between(x.shape(), 0, x.rank() - 2)}, [size](Tensors in, Tensors out) {
    charge_work(static_cast<double>(in[0].count()) * static_cast<double>(size));
    Reals values = read_reals(in[0]);
    Reals results(out[0].count());
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = determinant_of(std::span(values).subspan(i * size * size, size * size), size);
    write_reals(results, out[0]);
  });
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"Det", determinant},
    {"Einsum", einsum},
    {"Gemm", gemm},
    {"GroupedMatMul", grouped_matmul},
    {"MatMul", matmul},
});

}  // namespace

Value multiply(Builder& b, Value x, Value y, MatMul options, const Result& result) {
  const Value left = x.rank() == 1 ? b.expand_dims(x, 0) : x;
  const Value right = y.rank() == 1 ? b.expand_dims(y, options.transpose_b ? 0 : 1) : y;
  Shape shape = matmul_shape(left.shape(), right.shape(), options.transpose_b);
  if (x.rank() == 1) shape.erase(shape.end() - 2);
  if (y.rank() == 1) shape.pop_back();
  if (x.element().is_real()) return b.reshape(b.matmul(left, right, {}, options, result), shape);
  const Value columns = options.transpose_b ? right : b.swap_last_axes(right);
  return b.reshape(b.reduce(ReduceOp::kSum, b.mul(b.expand_dims(left, -2), b.expand_dims(columns, -3)), {-1}, false),
                   shape);
}

Value gemm(Builder& b, const Operator& op) {
  Value x = op.input(0);
  const Value weights = op.input(1).require_dtype(x.dtype());
  weights.require_rank(2);
  if (op.get_flag("transA") && x.rank() > 1) x = b.swap_last_axes(x);
  const MatMul options{.transpose_b = op.get_flag("transB")};
  const double alpha = op.get_float("alpha", 1);
  const double beta = op.get_float("beta", 1);
  const Value addend = beta == 0 ? Value() : op.optional_input(2);
  const bool is_bias = addend && addend.count() == weights.dim(options.transpose_b ? 0 : 1) && addend.rank() > 0 &&
                       addend.rank() <= 2 && addend.count() == addend.dim(-1);
  if (is_bias && alpha == 1 && x.rank() > 1 && is_float(x.dtype()))
    return b.matmul(x, weights, times(b, b.reshape(addend, {addend.count()}), beta), options);
  // Integers are scaled as real numbers, and the sum is truncated.
  const DType wide = is_float(x.dtype()) || (alpha == 1 && (beta == 1 || !addend)) ? x.dtype() : DType::kFloat64;
  Value y = times(b, b.convert(multiply(b, x, weights, options), wide), alpha);
  if (addend) y = b.add(y, times(b, b.convert(addend, wide), beta)).require_shape(y.shape());
  return b.convert(y, x.element());
}

Family matrix_operators() { return kOperators; }

}  // namespace tensorlane::onnx
