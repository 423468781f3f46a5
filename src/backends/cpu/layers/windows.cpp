#include "backends/cpu/layers/windows.h"

#include <algorithm>
#include <utility>

#include "graph/builder.h"

namespace tensorlane::cpu {

Windows::Windows(const Layer& layer)
    : layer_(layer),
      format_(layer.is_float() ? simd::Format::kFloat : simd::Format::kInt16),
      centering_(layer.centering()),
      pointwise_(layer.is_pointwise()),
      in_place_(pointwise_ && layer.is_float()),
      pixel_size_(layer.in.channels * layer.input_size()),
      channels_(layer.in.channels / layer.groups),
      run_(layer.groups == 1 && layer.across.dilation == 1 ? layer.across.size : 1),
      row_size_(in_place_ ? pixel_size_ : round_up(layer.depth() * size_of(format_), 16) + 16) {}

simd::Rows Windows::gather(const std::byte* input, size_t group, size_t first, size_t count, std::byte* scratch) const {
  input += group * channels_ * layer_.input_size();
  if (in_place_) return {input + first * pixel_size_, pixel_size_, count};
  if (layer_.format == WeightFormat::kDynamic && !centering_.is_float) {
    const bool symmetric = dynamic_range_of(layer_.node->op) == DynamicRange::kSymmetric;
    auto* scales = reinterpret_cast<float*>(scratch + count * row_size_);
    for (size_t i = 0; i < count; ++i) {
      scales[i] = simd::quantize_centered(reinterpret_cast<const float*>(input) + (first + i) * channels_, channels_,
                                          symmetric, reinterpret_cast<int16_t*>(scratch + i * row_size_));
    }
    return {scratch, row_size_, count, scales};
  }
  if (pointwise_) {
    copy_runs(input + first * pixel_size_, pixel_size_, centering_, {scratch, row_size_, count, channels_, format_});
    return {scratch, row_size_, count};
  }
  const Extent& out = layer_.out;
  for (size_t done = 0; done < count;) {
    const size_t row = (first + done) / out.width;
    const size_t x = (first + done) % out.width;
    const size_t part = std::min(count - done, out.width - x);
    gather_row(input + row / out.height * layer_.in.pixels() * pixel_size_, row % out.height, x, part,
               scratch + done * row_size_);
    done += part;
  }
  return {scratch, row_size_, count};
}

// Copying a run may overwrite the start of the next, so the runs are written in order.
void Windows::gather_row(const std::byte* image, size_t y, size_t x, size_t count, std::byte* to) const {
  const auto width = static_cast<int32_t>(layer_.in.width);
  const Slide& down = layer_.down;
  const Slide& across = layer_.across;
  const size_t length = run_ * channels_;
  for (int32_t ky = 0; ky < down.size; ++ky) {
    const int32_t source = down.start(y) + ky * down.dilation;
    for (int32_t kx = 0; kx < across.size; kx += run_, to += length * size_of(format_)) {
      if (source < 0 || std::cmp_greater_equal(source, layer_.in.height)) {
        simd::clear_runs({to, row_size_, count, length, format_});
        continue;
      }
      const std::byte* row = image + source * width * pixel_size_;
      const auto column = [&](size_t i) { return across.start(x + i) + kx * across.dilation; };
      size_t first = 0;
      size_t last = count;
      for (; first < last && column(first) < 0; ++first) gather_edge(row, column(first), to + first * row_size_);
      for (; first < last && column(last - 1) + run_ > width; --last)
        gather_edge(row, column(last - 1), to + (last - 1) * row_size_);
      if (first == last) continue;
      copy_runs(row + column(first) * pixel_size_, across.stride * pixel_size_, centering_,
                {to + first * row_size_, row_size_, last - first, length, format_});
    }
  }
}

void Windows::gather_edge(const std::byte* row, int32_t column, std::byte* to) const {
  const int32_t first = std::clamp(-column, 0, run_);
  const int32_t last = std::clamp(static_cast<int32_t>(layer_.in.width) - column, first, run_);
  const auto taps = [&](int32_t from, int32_t until) {
    return simd::Runs{to + from * channels_ * size_of(format_), 0, 1, (until - from) * channels_, format_};
  };
  if (first > 0) clear_runs(taps(0, first));
  if (last > first) copy_runs(row + (column + first) * pixel_size_, 0, centering_, taps(first, last));
  if (run_ > last) clear_runs(taps(last, run_));
}

}  // namespace tensorlane::cpu
