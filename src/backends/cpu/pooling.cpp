#include "backends/cpu/simd/pooling.h"

#include <algorithm>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

// The kernels take no dilation, and count positions within the padded input in 32 bits.
bool suits(const WindowAxis& axis, int64_t size) {
  return axis.dilation == 1 && axis.pad_before + size + axis.pad_after <= INT32_MAX;
}

}  // namespace

// XNNPACK's pools would turn a NaN into -infinity, or lose the numbers next to it.
MaybeKernel make_kernel(const Pool2d& pool, const Node& node, Xnnpack& xnn) {
  const Value x = node.inputs[0];
  const Value y = node.output();
  const WindowAxis& across = pool.window.width;
  const bool has_bytes = pool.op == PoolOp::kMax && is_8_bit(y.element()) && y.element() == x.element();
  if (!suits(pool.window.height, x.dim(1)) || !suits(across, x.dim(2)) || !(has_bytes || is_all(node, DType::kFloat32)))
    return std::nullopt;
  simd::PoolRow common{.width = static_cast<int32_t>(x.dim(2)),
                       .channels = static_cast<size_t>(x.dim(3)),
                       .size = static_cast<int32_t>(across.size),
                       .stride = static_cast<size_t>(across.stride),
                       .padding = static_cast<int32_t>(across.pad_before),
                       .results = static_cast<size_t>(y.dim(2)),
                       .bounds = node.bounds,
                       .flip = static_cast<uint8_t>(y.dtype() == DType::kInt8 ? 0x80 : 0)};
  if (has_bytes) {
    const auto [min, max] = stored_range(y.element(), node.bounds);
    common.bounds = {static_cast<float>(min + common.flip), static_cast<float>(max + common.flip)};
  }
  const auto pool_row = has_bytes                     ? simd::max_pool_bytes
                        : pool.op == PoolOp::kAverage ? simd::average_pool
                                                      : simd::max_pool;
  const auto compute = [=, down = pool.window.height, height = x.dim(1), rows = static_cast<size_t>(y.dim(1)),
                        pixel_size = common.channels * size_of(y.dtype())](const Buffers& b, size_t first,
                                                                           size_t count) {
    simd::PoolRow row = common;
    for (size_t index = first; index < first + count; ++index) {
      const int64_t start = down.source(static_cast<int64_t>(index % rows), 0);
      const int64_t top = std::clamp<int64_t>(start, 0, height);
      row.rows = std::clamp<int64_t>(start + down.size, 0, height) - top;
      row.from = b.inputs[0] + (index / rows * height + top) * row.width * pixel_size;
      row.to = b.outputs[0] + index * row.results * pixel_size;
      pool_row(row);
    }
  };
  Kernel kernel = row_kernel(compute, y.dim(0) * y.dim(1), x.dim(2) * x.dim(3), xnn.threads());
  kernel.works_in_place = false;
  return kernel;
}

}  // namespace tensorlane::cpu
