#include "backends/cpu/layers/streamed_product.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/simd/lines.h"
#include "backends/cpu/views.h"

namespace tensorlane::cpu {
namespace {

constexpr int64_t kMostRows = 4;
constexpr size_t kColumnsPerTask = 128;

}  // namespace

MaybeKernel streamed_product(const Node& node, std::span<const Node* const> makers, Values& inputs, size_t threads) {
  const auto* matmul = node.as<MatMul>();
  if (matmul == nullptr || node.bias() || !node.bounds.is_open() || !is_all(node, DType::kFloat32)) return std::nullopt;
  const Value x = node.inputs[0];
  const Value w = node.inputs[1];
  const Value y = node.output();
  if (w.is_constant() || x.rank() < 2 || x.dim(-2) > kMostRows || x.count() == 0 || w.count() == 0) return std::nullopt;
  const auto view = [&](Value operand, Tolerance tolerance) {
    const Shape shape = joined(axes_between(y.shape(), 0, y.rank() - 2), {operand.dim(-2), operand.dim(-1)});
    return view_of(operand, shape, tolerance, makers);
  };
  const View left = view(x, Tolerance::kNone);
  View right = view(w, Tolerance::kTransposedOrHalf);
  if (right.source == w || right.source.dtype() != DType::kFloat32) return std::nullopt;
  if (matmul->transpose_b) std::swap(right.row, right.column);
  inputs = {left.source, right.source};
  const size_t rows = x.dim(-2);
  const size_t depth = x.dim(-1);
  const size_t columns = y.dim(-1);
  const size_t count = y.count() / (rows * columns);
  const auto run = [=](const Buffers& buffers) {
    const auto at_element = [&](size_t input, size_t offset) {
      return buffers.in<std::byte>(input) + offset * sizeof(float);
    };
    run_tasks<bool>(
        {divide_up(columns, kColumnsPerTask), count}, {1, 1}, threads, [&](bool, size_t, const Job::Sizes& at) {
          const size_t first = at[0] * kColumnsPerTask;
          const size_t some = std::min(kColumnsPerTask, columns - first);
          const simd::Lines factors{at_element(0, left.offset_of(at[1])), left.row * sizeof(float), rows, depth};
          const std::byte* matrix = at_element(1, right.offset_of(at[1]) + first * right.column);
          float* const to = buffers.out<float>() + at[1] * rows * columns + first;
          if (right.column == 1) {
            simd::mix_lines(factors, {matrix, right.row * sizeof(float), depth, some}, to, columns);
          } else {
            simd::dot_lines(factors, {matrix, right.column * sizeof(float), some, depth}, to, columns);
          }
        });
  };
  return Kernel{.run = run, .kind = "streamed product"};
}

}  // namespace tensorlane::cpu
