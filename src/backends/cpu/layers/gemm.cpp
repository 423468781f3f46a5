#include "backends/cpu/layers/gemm.h"

#include <algorithm>

#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/layers/windows.h"

namespace tensorlane::cpu {
namespace {

// This many rows make whole tiles, whether a tile has four rows or five.
constexpr size_t kRowUnit = 20;
constexpr size_t kMaxRows = 12 * kRowUnit;
constexpr size_t kRowsSize = 96 << 10;

// A GEMM that is divided into tasks, each of which has some rows and some columns of one group.
class Gemm {
 public:
  Gemm(Layer layer, size_t threads) : layer_(std::move(layer)), windows_(layer_), threads_(threads) {
    const size_t rows = layer_.batch * layer_.out.pixels();
    const size_t columns = layer_.out.channels / layer_.groups;
    const size_t wanted = threads == 1 ? 1 : divide_up(kTasksPerThread * threads, layer_.groups);
    // Blocks are dequantized again for each part of the rows.
    const size_t least_rows = (layer_.has_blocks() ? 4 : 2) * kRowUnit;
    size_t parts = divide_up(rows, std::clamp(kRowsSize / windows_.row_size(), least_rows, kMaxRows));
    // Threads share whichever is smaller, the rows or the weights, and divide the other.
    if (rows >= columns) parts = std::max(parts, wanted);
    row_tile_ = std::min(rows, round_up(divide_up(rows, parts), rows < kRowUnit * parts ? kRowUnit / 4 : kRowUnit));
    const size_t column_parts = divide_up(wanted, divide_up(rows, row_tile_));
    column_tile_ = round_up(divide_up(columns, column_parts), (rows <= 2 ? 4 : 1) * simd::kPanel);
    sizes_ = {layer_.groups, rows, columns};
  }

  // A layer with blocks reads its rows in place, and needs room for a panel of floats instead.
  size_t scratch_size() const {
    return round_up(
        layer_.has_blocks() ? panel_size(simd::WeightType::kFloat, layer_.depth()) : windows_.scratch_size(row_tile_),
        kCacheLine);
  }

  void run(const Buffers& buffers) const {
    const simd::Target target =
        layer_.target(buffers.out<std::byte>(), layer_.residual ? buffers.in<float>(1) : nullptr);
    struct Gathered {
      size_t group = SIZE_MAX;
      size_t first = 0;
      simd::Rows rows;
    };
    run_tasks<Gathered>(
        sizes_, {1, row_tile_, column_tile_}, threads_, [&](Gathered& held, size_t thread, const Job::Sizes& at) {
          const auto [group, first, column] = std::array{at[0], at[1], at[2]};
          std::byte* scratch = aligned(buffers.workspace) + thread * scratch_size();
          if (held.group != group || held.first != first) {
            held = {group, first,
                    windows_.gather(buffers.in<std::byte>(), group, first, std::min(row_tile_, sizes_[1] - first),
                                    scratch)};
          }
          const size_t columns = std::min(column_tile_, sizes_[2] - column);
          const simd::Target part = target.at(first, group * sizes_[2] + column);
          if (!layer_.has_blocks())
            return multiply(held.rows, columns_of(panels_of(layer_, group), column, columns), part);
          const std::byte* panels = layer_.weights.data() + column / simd::kPanel * layer_.blocks.panel_size();
          multiply_blocks(held.rows, panels, layer_.blocks, columns, part, scratch);
        });
  }

 private:
  Layer layer_;
  Windows windows_;
  size_t threads_;
  Job::Sizes sizes_{};
  size_t row_tile_;
  size_t column_tile_;
};

}  // namespace

Kernel gemm_kernel(Layer layer, size_t threads) {
  return kernel_of(std::make_shared<const Gemm>(std::move(layer), threads), threads);
}

}  // namespace tensorlane::cpu
