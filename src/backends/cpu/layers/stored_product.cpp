#include "backends/cpu/layers/stored_product.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "backends/cpu/layers/tasks.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;
using simd::Range;

// A thread's panels stay in the second-level cache, and so do the weights that a few rows take turns on.
constexpr size_t kPackedSize = 256 << 10;
// The sums of this many columns stay there too.
constexpr size_t kMostColumns = 1 << 16;
// Unpacking a matrix that is stored step by step reads it in pieces, so it takes more rows to pay.
constexpr size_t kFewRowsByStep = 20;
// Such a matrix is cut across its depth, since a piece of each step would be slow to read. The
// cuts decide how sums are rounded, so they must depend neither on the threads nor on halving.
constexpr size_t kLeastParts = 8;
constexpr size_t kLeastSteps = 32;
constexpr size_t kLeastPartSize = 128 << 10;
constexpr std::array<float, kPanel> kZeros{};
constexpr size_t kLineOfFloats = kCacheLine / sizeof(float);

// The workspace has each thread's scratch memory, with its parameters and its panels, then the rows' digits, and then
// the sums of a few rows.
class StoredProduct {
 public:
  StoredProduct(StoredWeights stored, Layer layer, size_t threads)
      : stored_(std::move(stored)),
        layer_(std::move(layer)),
        threads_(threads),
        rows_(layer_.out.width),
        columns_(layer_.out.channels),
        // With one more line, the rows' sums do not compete for a set of the cache.
        sums_stride_(round_up(columns_, kLineOfFloats) + kLineOfFloats) {
    const simd::StoredMatrix& matrix = stored_.matrix;
    const size_t wanted = tasks_wanted(threads, 1);
    const bool has_digits = matrix.has_blocks() && (is_few() || matrix.rounds_rows);
    const size_t float_size = panel_size(simd::WeightType::kFloat, matrix.depth);
    const size_t size = has_digits ? integer_panel_size(matrix) : float_size;
    const size_t parts = std::max(divide_up(columns_, kPanel * divide_up(kPackedSize, size)), wanted);
    panel_tile_ = round_up(divide_up(columns_, parts), kPanel);
    // Rows that digits cannot stand for are rare, and take one panel at a time.
    float_tile_ = has_digits ? kPanel : panel_tile_;
    const size_t panels = std::max(is_few() ? 0 : checked_product(panel_tile_ / kPanel, size), float_size);
    panels_offset_ = matrix.has_blocks() ? round_up(parameters_size(matrix), kCacheLine) : 0;
    if (!is_few() || has_digits) scratch_size_ = round_up(panels_offset_ + panels + simd::kStoredSpill, kCacheLine);
    if (has_digits)
      digits_stride_ = (is_few() ? divide_up(matrix.chunks, 4) : matrix.chunks) * digit_group_size(matrix);
    size_t tiles = divide_up(columns_, kMostColumns / (rows_ > kFewRows && is_few() ? rows_ : 1));
    if (matrix.is_by_column) {
      tiles = std::max({tiles, wanted, rows_ == 1 ? 1 : columns_ * matrix.stride / kPackedSize});
    } else {
      const size_t least =
          std::max(kLeastSteps, kLeastPartSize / (matrix.is_halved ? 2 * matrix.stride : matrix.stride));
      step_tile_ = round_up(std::max(divide_up(matrix.depth, divide_up(kLeastParts, tiles)), least), 4);
    }
    column_tile_ = round_up(divide_up(columns_, tiles), kLineOfFloats);
  }

  std::span<Bytes> parts() { return stored_.parts; }

  size_t workspace_size() const {
    const size_t sums = is_few() ? checked_product(rows_ * step_parts(), sums_stride_ * sizeof(float)) : 0;
    const size_t shared = checked_product(1, digits_size() + sums);
    return checked_product(1, checked_product(threads_, scratch_size_) + shared) + kCacheLine;
  }

  void run(const Buffers& buffers) {
    simd::StoredMatrix& matrix = stored_.matrix;
    matrix.data = stored_.parts[StoredWeights::kValues].data();
    matrix.scales.data = stored_.parts[StoredWeights::kScales].data();
    matrix.zero_points.data = stored_.parts[StoredWeights::kZeroPoints].data();
    const simd::Rows rows{buffers.in<std::byte>(), matrix.depth * sizeof(float), rows_};
    std::byte* const workspace = aligned(buffers.workspace);
    std::byte* const digits = workspace + threads_ * scratch_size_;
    const bool has_digits = digits_stride_ > 0 && write_all_digits(rows, digits);
    if (is_few() && has_digits == matrix.has_blocks()) {
      run_few(rows, digits, layer_.target(buffers), workspace);
    } else {
      run_many(rows, has_digits ? digits : nullptr, layer_.target(buffers), workspace);
    }
  }

 private:
  bool is_few() const { return rows_ <= (stored_.matrix.is_by_column ? kFewRows : kFewRowsByStep); }
  size_t step_parts() const { return divide_up(stored_.matrix.depth, step_tile_); }
  size_t rows_per_group() const { return is_few() ? 1 : 4; }
  size_t digits_size() const {
    return round_up(checked_product(divide_up(rows_, rows_per_group()), digits_stride_), kCacheLine);
  }
  const float* biases(size_t column) const {
    const Bytes& all = stored_.parts[StoredWeights::kBiases];
    return all ? all.as<float>().data() + column : nullptr;
  }

  bool write_all_digits(const simd::Rows& rows, std::byte* digits) const {
    std::atomic<bool> are_written = true;
    const size_t step = rows_per_group();
    const auto write = [&](size_t row) {
      if (!write_digits(rows.part(row, std::min(step, rows_ - row)), step > 1, stored_.matrix,
                        digits + row / step * digits_stride_))
        are_written = false;
    };
    run_tasks<bool>({rows_}, {step}, is_few() ? 1 : threads_,
                    [&](bool, size_t, const Job::Sizes& at) { write(at[0]); });
    return are_written;
  }

  void run_few(const simd::Rows& rows, std::byte* digits, const simd::Target& target, std::byte* workspace) const {
    const simd::StoredMatrix& matrix = stored_.matrix;
    auto* const sums = reinterpret_cast<float*>(digits + digits_size());
    const size_t parts = step_parts();
    const auto store = [&](size_t row, Range columns) {
      store_parts(sums + row * parts * sums_stride_ + columns.first, parts, sums_stride_, biases(columns.first),
                  columns.count, target.at(row, columns.first));
    };
    run_tasks<bool>({parts, columns_}, {1, column_tile_}, threads_, [&](bool, size_t thread, const Job::Sizes& at) {
      const Range columns{at[1], std::min(column_tile_, columns_ - at[1])};
      const size_t step = at[0] * step_tile_;
      float* const to = sums + at[0] * sums_stride_ + columns.first;
      const size_t stride = parts * sums_stride_;
      if (!matrix.is_by_column)
        multiply_by_step(rows, matrix, {step, std::min(step_tile_, matrix.depth - step)}, columns, to, stride);
      for (size_t row = 0; parts == 1 && row < rows_; ++row) {
        if (matrix.has_blocks()) {
          multiply_digits(digits + row * digits_stride_, matrix, columns, to + row * stride,
                          workspace + thread * scratch_size_);
        } else if (matrix.is_by_column) {
          multiply_by_column(reinterpret_cast<const float*>(rows.data + row * rows.stride), matrix, columns,
                             to + row * stride);
        }
        store(row, columns);
      }
    });
    for (size_t row = 0; parts > 1 && row < rows_; ++row) store(row, {0, columns_});
  }

  // Without digits, the panels are float32. A thread keeps them for its next task.
  void run_many(const simd::Rows& rows, const std::byte* digits, const simd::Target& target,
                std::byte* workspace) const {
    const simd::StoredMatrix& matrix = stored_.matrix;
    const size_t size =
        digits != nullptr ? integer_panel_size(matrix) : panel_size(simd::WeightType::kFloat, matrix.depth);
    const size_t tile = digits != nullptr ? panel_tile_ : float_tile_;
    const size_t row_tile = threads_ == 1 ? rows_ : 4 * simd::kRowUnit;
    struct Packed {
      size_t column = SIZE_MAX;
    };
    const auto task = [&](Packed& packed, size_t thread, const Job::Sizes& at) {
      const auto [column, row] = std::pair(at[0], at[1]);
      const size_t count = std::min(tile, columns_ - column);
      std::byte* const scratch = workspace + thread * scratch_size_;
      std::byte* const panels = scratch + panels_offset_;
      if (std::exchange(packed.column, column) != column) {
        if (matrix.has_blocks()) {
          pack_stored_blocks(matrix, {column, count}, digits != nullptr, panels, scratch);
        } else {
          pack_stored_floats(matrix, {column, count}, panels);
        }
        for (size_t i = 0; i < count; i += kPanel)
          std::memcpy(panels + i / kPanel * size, biases(0) == nullptr ? kZeros.data() : biases(column + i),
                      sizeof kZeros);
      }
      const simd::Rows part = rows.part(row, std::min(row_tile, rows_ - row));
      const simd::Target results = target.at(row, column);
      if (digits == nullptr) return multiply(part, {panels, simd::WeightType::kFloat, matrix.depth, count}, results);
      multiply_integer_panels(digits + row / 4 * digits_stride_, part.count, matrix, panels, count, results);
    };
    run_tasks<Packed>({columns_, rows_}, {tile, row_tile}, threads_, task);
  }

  StoredWeights stored_;
  Layer layer_;
  size_t threads_;
  size_t rows_;
  size_t columns_;
  size_t sums_stride_;
  // The columns and the steps of a task with a few rows.
  size_t column_tile_;
  size_t step_tile_ = stored_.matrix.depth;
  // The columns of a task with many, and of one whose panels are floats.
  size_t panel_tile_;
  size_t float_tile_;
  size_t panels_offset_;
  size_t scratch_size_ = 0;
  // The bytes of the digits of one of a few rows, or of four of many.
  size_t digits_stride_ = 0;
};

}  // namespace

Kernel stored_kernel(StoredWeights stored, Layer layer, size_t threads) {
  // A second handle would keep the file alive when the parts are replaced by copies.
  layer.stored.reset();
  if (const Value bias = layer.node->bias()) stored.parts[StoredWeights::kBiases] = bias.constant().data->bytes();
  const auto product = std::make_shared<StoredProduct>(std::move(stored), std::move(layer), threads);
  return {.run = [product](const Buffers& buffers) { product->run(buffers); },
          .workspace_size = product->workspace_size(),
          .kind = "stored",
          .held = product->parts()};
}

}  // namespace tensorlane::cpu
