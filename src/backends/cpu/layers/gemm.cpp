#include "backends/cpu/layers/gemm.h"

#include <algorithm>

#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/layers/windows.h"
#include "backends/cpu/simd/sparse.h"

namespace tensorlane::cpu {
namespace {

using simd::kRowUnit;

constexpr size_t kMaxRows = 10 * kRowUnit;
constexpr size_t kRowsSize = 96 << 10;
constexpr size_t kMaxRowsSize = 32 << 20;

// A GEMM that is divided into tasks, each of which has some rows and some columns of one group.
class Gemm {
 public:
  Gemm(Layer layer, size_t threads) : layer_(std::move(layer)), windows_(layer_), threads_(threads) {
    const size_t rows = layer_.batch * layer_.out.pixels();
    const size_t columns = layer_.out.channels / layer_.groups;
    const size_t wanted = tasks_wanted(threads, layer_.groups);
    // Blocks are dequantized again for each part of the rows.
    const size_t least_rows =
        std::min((layer_.has_blocks() ? 4 : 2) * kRowUnit, kMaxRowsSize / windows_.row_size() + 1);
    size_t parts = divide_up(rows, std::clamp(kRowsSize / windows_.row_size(), least_rows, kMaxRows));
    // Threads share whichever is smaller, the rows or the weights, and divide the other.
    if (rows >= columns || layer_.sparse) parts = std::max(parts, wanted);
    const size_t unit = layer_.sparse ? simd::kSparseRows : rows < kRowUnit * parts ? kRowUnit / 4 : kRowUnit;
    row_tile_ = std::min(rows, round_up(divide_up(rows, parts), unit));
    const size_t column_parts = layer_.sparse ? 1 : divide_up(wanted, divide_up(rows, row_tile_));
    column_tile_ = round_up(divide_up(columns, column_parts), (rows <= 2 ? 4 : 1) * simd::kPanel);
    sizes_ = {layer_.groups, rows, columns};
    windows_size_ = round_up(windows_.scratch_size(row_tile_), kCacheLine);
    scratch_size_ = windows_size_ + multiplying_size(layer_);
  }

  const Layer& first() const { return layer_; }
  size_t scratch_size() const { return scratch_size_; }

  void run(const Buffers& buffers, const Source& source, std::byte* workspace) const {
    const simd::Target target = layer_.target(buffers);
    struct Gathered {
      size_t group = SIZE_MAX;
      size_t first = 0;
      simd::Rows rows;
    };
    run_tasks<Gathered>(
        sizes_, {1, row_tile_, column_tile_}, threads_, [&](Gathered& held, size_t thread, const Job::Sizes& at) {
          const auto [group, first, column] = std::array{at[0], at[1], at[2]};
          std::byte* scratch = workspace + thread * scratch_size_;
          if (held.group != group || held.first != first) {
            held = {group, first,
                    windows_.gather(source, group, first, std::min(row_tile_, sizes_[1] - first), scratch)};
          }
          multiply_columns(layer_, held.rows, {group, column, std::min(column_tile_, sizes_[2] - column)},
                           target.at(first, group * sizes_[2] + column), scratch + windows_size_);
        });
  }

 private:
  Layer layer_;
  Windows windows_;
  size_t threads_;
  Job::Sizes sizes_{};
  size_t row_tile_;
  size_t column_tile_;
  size_t windows_size_;
  size_t scratch_size_;
};

}  // namespace

size_t multiplying_size(const Layer& layer) {
  if (layer.has_blocks()) return round_up(panel_size(simd::WeightType::kFloat, layer.depth()), kCacheLine);
  return layer.sparse ? simd::sparse_scratch_size(layer.depth()) : 0;
}

void multiply_columns(const Layer& layer, const simd::Rows& rows, const Columns& columns, const simd::Target& target,
                      std::byte* scratch) {
  if (layer.has_blocks()) {
    const std::byte* panels = layer.weights.data() + columns.first / simd::kPanel * layer.blocks.panel_size();
    return multiply_blocks(rows, panels, layer.blocks, columns.count, target, scratch);
  }
  const simd::Panels panels = columns_of(panels_of(layer, columns.group), columns.first, columns.count);
  if (!layer.sparse) return multiply(rows, panels, target);
  multiply_sparse(rows, layer.sparse.as<simd::SparseEntry>().data(), panels, target, scratch);
}

Kernel gemm_kernel(Layer layer, size_t threads) {
  const char* kind = layer.sparse ? "sparse" : "gemm";
  return kernel_of(std::make_shared<const Gemm>(std::move(layer), threads), threads, kind);
}

}  // namespace tensorlane::cpu
