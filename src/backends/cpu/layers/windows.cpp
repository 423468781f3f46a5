#include "backends/cpu/layers/windows.h"

#include <algorithm>
#include <utility>

namespace tensorlane::cpu {

Windows::Windows(const Layer& layer)
    : layer_(layer),
      format_(layer.row_format()),
      centering_(layer.centering()),
      quantizes_rows_(layer.is_dynamic() && layer.node->as<MatMul>() != nullptr),
      pointwise_(layer.is_pointwise()),
      in_place_(pointwise_ && !quantizes_rows_ && format_ != simd::Format::kInt16 && centering_.flip == 0),
      element_size_(layer.is_float() || quantizes_rows_ ? sizeof(float) : 1),
      pixel_size_(layer.in.channels * element_size_),
      channels_(layer.in.channels / layer.groups),
      run_(layer.groups == 1 && layer.across.dilation == 1 ? layer.across.size : 1),
      row_size_(in_place_ ? pixel_size_ : round_up(layer.depth() * size_of(format_), 16) + 16) {}

size_t Windows::scratch_size(size_t count) const {
  return checked_product(count, (in_place_ ? 0 : row_size_) + (layer_.is_float() ? 0 : sizeof(simd::RowTerms)));
}

simd::Rows Windows::gather(const Source& source, size_t group, size_t first, size_t count, std::byte* scratch) const {
  const std::byte* input = source.data + group * channels_ * element_size_;
  auto* terms =
      layer_.is_float() ? nullptr : reinterpret_cast<simd::RowTerms*>(scratch + (in_place_ ? 0 : count * row_size_));
  const simd::Rows rows{in_place_ ? input + first * pixel_size_ : scratch,
                        row_size_,
                        count,
                        terms,
                        layer_.offset_factor != 0,
                        layer_.is_dynamic()};
  const Extent& out = layer_.transposed ? layer_.in : layer_.out;
  if (quantizes_rows_) {
    for (size_t i = 0; i < count; ++i)
      terms[i] = quantize_row(layer_, reinterpret_cast<const float*>(input) + (first + i) * channels_,
                              scratch + i * row_size_);
  } else if (pointwise_ && !in_place_) {
    copy_runs(input + first * pixel_size_, pixel_size_, centering_, {scratch, row_size_, count, channels_, format_});
  }
  for (size_t done = 0; !pointwise_ && done < count;) {
    const size_t row = (first + done) / out.width;
    const size_t x = (first + done) % out.width;
    const size_t part = std::min(count - done, out.width - x);
    const size_t image = row / out.height;
    gather_row(input + image * layer_.in.pixels() * pixel_size_, row % out.height, x, part,
               padding_of(layer_, source, image), scratch + done * row_size_);
    done += part;
  }
  for (size_t i = 0; source.images != nullptr && i < count;) {
    const size_t image = (first + i) / out.pixels();
    const size_t end = std::min(count, (image + 1) * out.pixels() - first);
    for (; i < end; ++i) terms[i] = {0, source.images[image].zero_point, source.images[image].scale};
  }
  if (rows.has_offsets) sum_bytes(rows, layer_.depth(), layer_.offset_factor, terms);
  return rows;
}

// Copying a run may overwrite the start of the next, so the runs are written in order.
void Windows::gather_row(const std::byte* image, size_t y, size_t x, size_t count, uint32_t padding,
                         std::byte* to) const {
  const auto width = static_cast<int32_t>(layer_.in.width);
  const Slide& down = layer_.down;
  const Slide& across = layer_.across;
  const size_t length = run_ * channels_;
  for (int32_t ky = 0; ky < down.size; ++ky) {
    const int32_t source = down.start(y) + ky * down.dilation;
    for (int32_t kx = 0; kx < across.size; kx += run_, to += length * size_of(format_)) {
      if (source < 0 || std::cmp_greater_equal(source, layer_.in.height)) {
        simd::fill_runs({to, row_size_, count, length, format_}, padding);
        continue;
      }
      const std::byte* row = image + source * width * pixel_size_;
      const auto column = [&](size_t i) { return across.start(x + i) + kx * across.dilation; };
      size_t first = 0;
      size_t last = count;
      for (; first < last && column(first) < 0; ++first)
        gather_edge(row, column(first), padding, to + first * row_size_);
      for (; first < last && column(last - 1) + run_ > width; --last)
        gather_edge(row, column(last - 1), padding, to + (last - 1) * row_size_);
      if (first == last) continue;
      copy_runs(row + column(first) * pixel_size_, across.stride * pixel_size_, centering_,
                {to + first * row_size_, row_size_, last - first, length, format_});
    }
  }
}

void Windows::gather_edge(const std::byte* row, int32_t column, uint32_t padding, std::byte* to) const {
  const int32_t first = std::clamp(-column, 0, run_);
  const int32_t last = std::clamp(static_cast<int32_t>(layer_.in.width) - column, first, run_);
  const auto taps = [&](int32_t from, int32_t until) {
    return simd::Runs{to + from * channels_ * size_of(format_), 0, 1, (until - from) * channels_, format_};
  };
  if (first > 0) fill_runs(taps(0, first), padding);
  if (last > first) copy_runs(row + (column + first) * pixel_size_, 0, centering_, taps(first, last));
  if (run_ > last) fill_runs(taps(last, run_), padding);
}

}  // namespace tensorlane::cpu
