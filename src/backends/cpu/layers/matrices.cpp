#include "backends/cpu/layers/matrices.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/layers/windows.h"
#include "backends/cpu/xnnpack.h"
#include "backends/reference/loop_nest.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;

constexpr size_t kPackedSize = 256 << 10;
constexpr size_t kLeastRows = simd::kRowUnit / 2;
constexpr size_t kMostRows = 5 * simd::kRowUnit;

Shape batch_of(Value x) { return axes_between(x.shape(), 0, std::max<size_t>(x.rank(), 2) - 2); }

std::vector<reference::Strided> batch_strides(const Node& node) {
  std::vector<reference::Strided> arrays;
  for (const Value input : node.inputs)
    arrays.push_back({broadcast_strides(batch_of(input), batch_of(node.output())), 1});
  return arrays;
}

// Finds each operand's matrix for each matrix of a node's output. The axes before the last two broadcast.
class Matrices {
 public:
  explicit Matrices(const Node& node) : nest_(batch_of(node.output()), batch_strides(node)) {}

  // Gives the number of each input's matrix.
  reference::Offsets operands_of(size_t matrix) const {
    const auto column = static_cast<ptrdiff_t>(matrix % nest_.columns.size);
    const auto row = static_cast<ptrdiff_t>(matrix / nest_.columns.size % nest_.rows.size);
    reference::Offsets offsets = nest_.start_of(matrix / nest_.columns.size / nest_.rows.size);
    for (size_t i = 0; i < offsets.size(); ++i)
      offsets[i] += row * nest_.rows.strides[i] + column * nest_.columns.strides[i];
    return offsets;
  }

 private:
  reference::LoopNest nest_;
};

// A task has some columns and some rows of one matrix. A thread keeps the columns packed for its next task.
class Products {
 public:
  Products(Layer layer, size_t threads)
      : layer_(std::move(layer)),
        windows_(layer_),
        matrices_(*layer_.node),
        threads_(threads),
        // All the rows that share one right matrix make one product.
        rows_(std::cmp_equal(layer_.node->inputs[1].count(), layer_.depth() * layer_.out.channels)
                  ? layer_.out.width
                  : layer_.output.dim(-2)),
        count_(layer_.output.count() / (rows_ * layer_.out.channels)),
        is_transposed_(layer_.node->as<MatMul>()->transpose_b),
        panel_size_(panel_size(layer_.type, layer_.steps())),
        column_size_(round_up(4 * layer_.steps(), 16) + 16) {
    const size_t columns = layer_.out.channels;
    const size_t wanted = tasks_wanted(threads, count_);
    const size_t parts =
        std::max(divide_up(columns, kPanel * divide_up(kPackedSize, panel_size_)), rows_ < columns ? wanted : 1);
    column_tile_ = round_up(divide_up(columns, parts), kPanel);
    const size_t most = std::clamp<size_t>(kPackedSize / windows_.row_size(), kLeastRows, kMostRows);
    row_tile_ = round_up(divide_up(rows_, std::max(divide_up(rows_, most), wanted / parts)), kLeastRows);
    windows_offset_ = column_tile_ / kPanel * panel_size_;
  }

  const Layer& first() const { return layer_; }
  size_t scratch_size() const {
    const size_t staged = layer_.is_float() ? 0 : kPanel * column_size_;
    return round_up(windows_offset_ + std::max(windows_.scratch_size(row_tile_), staged), kCacheLine);
  }

  void run(const Buffers& buffers, const Source& source, std::byte* workspace) const {
    const simd::Target target = layer_.target(buffers);
    const size_t columns = layer_.out.channels;
    struct Packed {
      const std::byte* first = nullptr;
    };
    run_tasks<Packed>(
        {count_, columns, rows_}, {1, column_tile_, row_tile_}, threads_,
        [&](Packed& packed, size_t thread, const Job::Sizes& at) {
          std::byte* scratch = workspace + thread * scratch_size();
          const reference::Offsets matrix = matrices_.operands_of(at[0]);
          const simd::Panels panels{scratch, layer_.type, layer_.steps(), std::min(column_tile_, columns - at[1])};
          const size_t first = matrix[1] * columns * layer_.depth() + at[1] * (is_transposed_ ? layer_.depth() : 1);
          const std::byte* right = buffers.in<std::byte>(1) + first * layer_.input_size();
          if (std::exchange(packed.first, right) != right) pack(right, panels, scratch);
          multiply(windows_.gather(source, 0, matrix[0] * rows_ + at[2], std::min(row_tile_, rows_ - at[2]),
                                   scratch + windows_offset_),
                   panels, target.at(at[0] * rows_ + at[2], at[1]));
        });
  }

 private:
  void pack(const std::byte* right, const simd::Panels& panels, std::byte* scratch) const {
    if (layer_.is_float()) {
      const size_t stride = (is_transposed_ ? layer_.depth() : layer_.out.channels) * sizeof(float);
      return pack_matrix(right, stride, is_transposed_, panels, scratch);
    }
    for (size_t column = 0; column < panels.columns; column += kPanel) {
      pack_bytes(right + column * layer_.depth(), std::min(kPanel, panels.columns - column),
                 scratch + column / kPanel * panel_size_, scratch + windows_offset_);
    }
  }

  // Packs one panel, by way of a copy of its columns that is signed and padded with zeros.
  void pack_bytes(const std::byte* right, size_t count, std::byte* panel, std::byte* staged) const {
    const size_t depth = layer_.depth();
    const simd::Format format = layer_.row_format();
    const ElementType& w = layer_.node->inputs[1].element();
    const uint8_t to_unsigned = w.dtype() == DType::kInt8 ? 0x80 : 0;
    const auto flip = static_cast<uint8_t>(format == simd::Format::kByte ? to_unsigned ^ 0x80 : to_unsigned);
    simd::copy_runs(right, depth, {flip, static_cast<uint8_t>(w.zero_point() + to_unsigned)},
                    {staged, column_size_, count, depth, format});
    simd::fill_runs({staged + depth * size_of(format), column_size_, count, 1, format});
    simd::pack_matrix(staged, column_size_, true, {nullptr, layer_.type, layer_.steps(), count}, panel);
    reinterpret_cast<simd::Trailer*>(panel + panel_size_)[-1].scales.fill(factor_);
    if (format != simd::Format::kByte) return;
    // Each column's initial sum makes up for the rows' zero point.
    const auto zero_point = static_cast<uint32_t>(layer_.row_zero_point());
    simd::sum_panel(panel, layer_.steps(), -zero_point, -zero_point * depth * layer_.offset_factor);
  }

  Layer layer_;
  Windows windows_;
  Matrices matrices_;
  size_t threads_;
  size_t rows_;
  size_t count_;
  bool is_transposed_;
  size_t panel_size_;
  size_t column_size_;
  float factor_ = static_cast<float>(double{layer_.node->inputs[0].element().scale()} *
                                     layer_.node->inputs[1].element().scale() / layer_.output.element().scale());
  size_t column_tile_;
  size_t row_tile_;
  size_t windows_offset_;
};

}  // namespace

bool is_byte_product(const Node& node) {
  return node.as<MatMul>() != nullptr && node.inputs[0].element().is_quantized() && varying_layer_of(node);
}

MaybeKernel make_kernel(const MatMul& matmul, const Node& node, Xnnpack& xnn) {
  std::optional<Layer> layer = varying_layer_of(node);
  if (!layer || (!layer->is_float() && !matmul.transpose_b)) return std::nullopt;
  return kernel_of(std::make_shared<const Products>(*std::move(layer), xnn.threads()), xnn.threads(), "matrices");
}

}  // namespace tensorlane::cpu
