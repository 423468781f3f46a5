// Resizes images a row at a time.
#include "graph/resize.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/simd/resize.h"
#include "backends/cpu/xnnpack.h"

namespace tensorlane::cpu {
namespace {

// Beyond these, the tables of positions or a thread's rows would be out of proportion to the images.
constexpr int64_t kLongestSide = 1 << 22;
constexpr int64_t kLongestRow = 1 << 24;
constexpr size_t kTaskSize = 32 << 10;

std::vector<simd::Tap> taps_along(const Resize& resize, const Node& node, int64_t axis) {
  std::vector<simd::Tap> taps;
  for (const ResizeTap& tap : resize_taps(resize, node.inputs[0].dim(axis), node.output().dim(axis)))
    taps.push_back({static_cast<uint32_t>(tap.low), static_cast<uint32_t>(tap.high), tap.weight});
  return taps;
}

// A linear resize stretches the two input rows around a result's row, and mixes them. A thread keeps those two for its
// next row. Bytes are computed in float32.
class Resizer {
 public:
  Resizer(const Resize& resize, const Node& node, size_t threads)
      : rows_(taps_along(resize, node, 1)),
        columns_(taps_along(resize, node, 2)),
        threads_(threads),
        batch_(node.output().dim(0)),
        height_(node.inputs[0].dim(1)),
        width_(node.inputs[0].dim(2)),
        channels_(node.output().dim(3)),
        element_size_(size_of(node.output().dtype())),
        length_(columns_.size() * channels_),
        row_size_(resize.linear ? round_up(std::max(length_, width_ * channels_) * sizeof(float) + 16, kCacheLine) : 0),
        flip_(node.output().dtype() == DType::kInt8 ? 0x80 : 0) {
    threads_ = std::min(threads_, divide_up(batch_ * rows_.size(), divide_up(kTaskSize, length_)));
  }

  // A thread has the two stretched rows, and a third for converting bytes.
  size_t workspace_size() const { return checked_product(3 * threads_, row_size_) + kCacheLine; }

  void run(const Buffers& buffers) const {
    const size_t all = batch_ * rows_.size();
    const size_t tile = divide_up(kTaskSize, length_);
    run_tasks<Held>({all}, {tile}, threads_, [&](Held& held, size_t thread, const Job::Sizes& at) {
      for (size_t y = at[0]; y < std::min(at[0] + tile, all); ++y) {
        simd::Tap tap = rows_[y % rows_.size()];
        tap.low += y / rows_.size() * height_;
        tap.high += y / rows_.size() * height_;
        std::byte* to = buffers.outputs[0] + y * length_ * element_size_;
        if (row_size_ == 0) {
          pick_pixels(input_row(buffers, tap.low), columns_, channels_ * element_size_, to);
        } else {
          interpolate(buffers, tap, held, aligned(buffers.workspace) + 3 * thread * row_size_, to);
        }
      }
    });
  }

 private:
  // The input rows that a thread has stretched, and which of its two places has the upper one.
  struct Held {
    std::array<size_t, 2> rows{SIZE_MAX, SIZE_MAX};
    size_t upper = 0;
  };

  const std::byte* input_row(const Buffers& buffers, size_t row) const {
    return buffers.inputs[0] + row * width_ * channels_ * element_size_;
  }

  void interpolate(const Buffers& buffers, const simd::Tap& tap, Held& held, std::byte* scratch, std::byte* to) const {
    const bool has_bytes = element_size_ == 1;
    std::byte* spare = scratch + 2 * row_size_;
    const auto stretched = [&](size_t place, size_t row) {
      auto* floats = reinterpret_cast<float*>(scratch + place * row_size_);
      if (std::exchange(held.rows[place], row) == row) return floats;
      const std::byte* from = input_row(buffers, row);
      if (has_bytes) simd::copy_runs(from, 0, {flip_}, {spare, 0, 1, width_ * channels_, simd::Format::kRounded});
      stretch_row(reinterpret_cast<const float*>(has_bytes ? spare : from), columns_, channels_, floats);
      return floats;
    };
    if (held.rows[1 - held.upper] == tap.low) held.upper = 1 - held.upper;
    const float* upper = stretched(held.upper, tap.low);
    const float* lower = tap.high == tap.low ? upper : stretched(1 - held.upper, tap.high);
    auto* mixed = reinterpret_cast<float*>(has_bytes ? spare : to);
    simd::mix_rows(upper, lower, tap.weight, length_, mixed);
    if (!has_bytes) return;
    simd::store_sums(mixed, length_, 1,
                     {.data = to, .stride = 1, .min = 0, .max = 255, .lowest = flip_, .format = simd::Format::kByte});
  }

  std::vector<simd::Tap> rows_;
  std::vector<simd::Tap> columns_;
  size_t threads_;
  size_t batch_;
  size_t height_;
  size_t width_;
  size_t channels_;
  size_t element_size_;
  // The elements in a row of results.
  size_t length_;
  // It is 0 unless the resize is linear.
  size_t row_size_;
  uint8_t flip_;
};

}  // namespace

MaybeKernel make_kernel(const Resize& resize, const Node& node, Xnnpack& xnn) {
  const Value x = node.inputs[0];
  const Value y = node.output();
  if (std::max(y.dim(1), y.dim(2)) > kLongestSide) return std::nullopt;
  const bool is_mixable = is_all(node, DType::kFloat32) || (is_8_bit(y.element()) && x.element() == y.element());
  if (resize.linear && (!is_mixable || std::max(x.dim(2), y.dim(2)) * y.dim(3) > kLongestRow)) return std::nullopt;
  const Resizer resizer(resize, node, xnn.threads());
  return Kernel{.run = [resizer](const Buffers& buffers) { resizer.run(buffers); },
                .workspace_size = resizer.workspace_size()};
}

}  // namespace tensorlane::cpu
