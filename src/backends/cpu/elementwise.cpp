#include "backends/cpu/elementwise.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/workers.h"

namespace tensorlane::cpu {
namespace {

// The number of elements in a task, which is a few microseconds of work.
constexpr size_t kTaskSize = 8192;

struct Mapping {
  simd::Mapper mapper;
  reference::LoopNest nest;
  Bounds bounds;
  float alpha;
};

void run_task(const Job& job, size_t /*thread*/, const Job::Sizes& at) {
  const auto& [mapper, nest, bounds, alpha] = *static_cast<const Mapping*>(job.task);
  const auto& buffers = *static_cast<const Buffers*>(job.context);
  simd::Plane plane{{}, nest.rows, nest.columns, bounds, alpha};
  plane.rows.size = std::min(job.tiles[1], job.sizes[1] - at[1]);
  plane.columns.size = std::min(job.tiles[2], job.sizes[2] - at[2]);
  for (size_t index = at[0]; index < std::min(at[0] + job.tiles[0], job.sizes[0]); ++index) {
    const reference::Offsets start = nest.start_of(index);
    for (size_t i = 0; i <= buffers.inputs.size(); ++i) {
      plane.data[i] = (i == 0 ? buffers.outputs[0] : buffers.inputs[i - 1]) + start[i] + at[1] * nest.rows.strides[i] +
                      at[2] * nest.columns.strides[i];
    }
    mapper(plane);
  }
}

void run_rows(const Job& job, size_t /*thread*/, const Job::Sizes& at) {
  const auto& compute = *static_cast<const RowFunction*>(job.task);
  compute(*static_cast<const Buffers*>(job.context), at[0], std::min(job.tiles[0], job.sizes[0] - at[0]));
}

}  // namespace

Kernel row_kernel(RowFunction compute, size_t rows, size_t length, size_t threads) {
  const size_t tile = std::max<size_t>(kTaskSize / length, 1);
  return {.run = [=, compute = std::move(compute)](
                     Buffers buffers) mutable { run_job({run_rows, &compute, &buffers, 1, {rows}, {tile}}, threads); },
          .works_in_place = true};
}

Kernel mapping_kernel(simd::Mapper mapper, const Node& node, size_t threads) {
  const Value y = node.output();
  std::vector<reference::Strided> arrays{{strides_of(y.shape()), size_of(y.dtype())}};
  for (const Value x : node.inputs) arrays.push_back({broadcast_strides(x.shape(), y.shape()), size_of(x.dtype())});
  const reference::LoopNest nest(y.shape(), arrays);
  const Job::Sizes sizes{nest.planes(), nest.rows.size, nest.columns.size};
  const Job::Sizes tiles{std::max<size_t>(kTaskSize / sizes[2] / sizes[1], 1),
                         std::max<size_t>(kTaskSize / sizes[2], 1), kTaskSize};
  const auto* unary = node.as<Unary>();
  return {.run = [=, mapping = Mapping{mapper, nest, node.bounds, unary != nullptr ? unary->alpha : 1}](
                     Buffers buffers) mutable { run_job({run_task, &mapping, &buffers, 3, sizes, tiles}, threads); },
          .works_in_place = true};
}

}  // namespace tensorlane::cpu
