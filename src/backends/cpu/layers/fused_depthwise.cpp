#include "backends/cpu/layers/fused_depthwise.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/layers/windows.h"

namespace tensorlane::cpu {
namespace {

using simd::Format;
using simd::kSlice;
using simd::kSliceSize;

// The most bytes that a band should read, or leave for the pointwise layer.
constexpr size_t kBandSize = 64 << 10;
// The pointwise layer's weights must be small, because every band reads all of them again.
constexpr size_t kMaxWeightsSize = 192 << 10;
// A large vertical stride wastes work, because a band also gathers the windows of the rows that the filter skips.
constexpr int32_t kMaxStrideDown = 8;
// A band gathers the windows of all the rows under the filter.
constexpr int32_t kMaxExtentDown = 9;
// The most that a thread's rings take, unless one alone is larger.
constexpr size_t kMaxRingsSize = 16 << 20;

// For each slice of the channels, a thread keeps a ring of the padded rows that are under the filter. A task is a band
// of one image, with all the slices or, if no layer follows, some of them.
class FusedDepthwise {
 public:
  FusedDepthwise(DepthwiseBlock layers, size_t threads)
      : layers_(std::move(layers)),
        filter_(layers_.filter),
        threads_(threads),
        row_kernel_(simd::depthwise_kernel_for(filter_.across.size, filter_.across.stride, filter_.across.dilation,
                                               filter_.out.width)),
        slices_(divide_up(filter_.out.channels, kSlice)),
        centering_(filter_.centering()),
        between_(between_of(layers_)),
        ring_rows_(ring_rows(filter_)) {
    if (layers_.before) windows_.emplace(*layers_.before);
    const size_t read =
        (round_up(filter_.out.width, row_kernel_.tile) - 1) * filter_.across.stride + filter_.across.extent();
    // An odd number of cache lines keeps the rows from competing for the same cache sets.
    ring_width_ = std::max(read, filter_.across.pad + filter_.in.width) | 1;
    const size_t ring_size = ring_rows_ * ring_width_ * kSliceSize;
    divide(std::max<size_t>(kMaxRingsSize / ring_size, 1));
    const size_t rows_read = std::min((band_ - 1) * filter_.down.stride + filter_.down.extent(), filter_.in.height);
    const size_t pixels = between_.stride == 0 ? 0 : band_ * filter_.out.width;
    between_offset_ = ring_count_ * ring_size;
    terms_offset_ = between_offset_ + round_up(checked_product(pixels, between_.stride), kCacheLine);
    after_offset_ = terms_offset_ + (has_offsets() ? round_up(pixels * sizeof(simd::RowTerms), kCacheLine) : 0);
    windows_offset_ = after_offset_ + (layers_.after ? multiplying_size(*layers_.after) : 0);
    scratch_size_ =
        windows_offset_ + (windows_ ? round_up(windows_->scratch_size(rows_read * filter_.in.width), kCacheLine) : 0);
  }

  size_t threads() const { return threads_; }
  const Layer& first() const { return layers_.before ? *layers_.before : filter_; }
  size_t scratch_size() const { return scratch_size_; }

  void run(const Buffers& buffers, const Source& source, std::byte* workspace) const {
    const simd::Target target = (layers_.after ? *layers_.after : filter_).target(buffers);
    run_tasks<State>({slices_, filter_.batch, filter_.out.height}, {slice_tile_, 1, band_}, threads_,
                     [&](State& state, size_t thread, const Job::Sizes& at) {
                       run_band({source, workspace + thread * scratch_size_, at[0], at[1], at[2]}, state, target);
                     });
  }

 private:
  struct Band {
    Source source;
    std::byte* scratch;
    size_t slice;
    size_t image;
    size_t y;
  };

  // What a thread's scratch memory still holds from its last band.
  struct State {
    bool is_padded = false;
    // The band whose first rows are in the rings already.
    std::array<size_t, 3> next{SIZE_MAX};
    size_t first_window = 0;
    simd::Rows windows;
  };

  // How the filter's results are left for the layer after it. Without one, only those that do not fill their last
  // vector need a place of their own, and the stride is otherwise 0.
  static simd::Target between_of(const DepthwiseBlock& layers) {
    const Layer& filter = layers.filter;
    simd::Target between = filter.target(nullptr, nullptr);
    if (layers.after) {
      between.format = layers.after->row_format();
      between.lowest ^= layers.after->centering().flip;
    }
    const size_t channels = filter.out.channels;
    between.stride = layers.after || channels % 4 != 0 ? round_up(channels, 4) * size_of(between.format) : 0;
    return between;
  }

  bool has_offsets() const { return layers_.after && layers_.after->offset_factor != 0; }

  void divide(size_t most_rings) {
    const size_t height = filter_.out.height;
    const size_t pixel_read = windows_ ? windows_->row_size() : filter_.in.channels * filter_.input_size();
    const size_t row_read = filter_.in.width * pixel_read * std::min<size_t>(filter_.down.stride, filter_.in.height);
    const size_t row_left = filter_.out.width * between_.stride;
    size_t bands =
        divide_up(height, std::max<size_t>((layers_.after ? 1 : 4) * kBandSize / std::max(row_read, row_left), 1));
    slice_tile_ = slices_;
    if (const size_t wanted = tasks_wanted(threads_, filter_.batch); bands < wanted) {
      // Bands overlap in the rows that they read, and slices do not.
      if (between_.stride == 0 && slices_ >= 2 * threads_) {
        slice_tile_ = std::max<size_t>(slices_ / (2 * wanted), 1);
      } else {
        bands = wanted;
      }
    }
    if (between_.stride == 0) slice_tile_ = std::min(slice_tile_, most_rings);
    // Slices that share a ring fill it again for each band, which must then be as tall as the filter.
    const bool shares_ring = slice_tile_ > most_rings;
    band_ = std::max(divide_up(height, bands), shares_ring ? std::min(ring_rows_, height) : 1);
    ring_count_ = shares_ring || band_ == height ? 1 : slice_tile_;
    threads_ = std::min(threads_, divide_up(slices_, slice_tile_) * filter_.batch * divide_up(height, band_));
  }

  // Gives how many rows of the input the filter has read once it has made `count` rows of output.
  int32_t rows_read(size_t count) const {
    return std::clamp(filter_.down.start(count - 1) + filter_.down.extent(), 0,
                      static_cast<int32_t>(filter_.in.height));
  }

  void pad_rings(std::byte* rings) const {
    const size_t left = filter_.across.pad;
    const size_t right = left + filter_.in.width;
    const size_t count = ring_count_ * ring_rows_;
    simd::fill_runs({rings, ring_width_ * kSliceSize, count, left * kSlice, Format::kFloat});
    simd::fill_runs(
        {rings + right * kSliceSize, ring_width_ * kSliceSize, count, (ring_width_ - right) * kSlice, Format::kFloat});
  }

  void run_band(const Band& band, State& state, const simd::Target& target) const {
    const Extent& out = filter_.out;
    const size_t end = std::min(band.y + band_, out.height);
    if (!std::exchange(state.is_padded, true)) pad_rings(band.scratch);
    const bool continues = ring_count_ == slice_tile_ && state.next == std::array{band.slice, band.image, band.y};
    state.next = {band.slice, band.image, end};
    const int32_t first_row = std::max(filter_.down.start(band.y), continues ? rows_read(band.y) : 0);

    if (windows_ && first_row < rows_read(end)) {
      const size_t first = (band.image * filter_.in.height + first_row) * filter_.in.width;
      const size_t count = (rows_read(end) - first_row) * filter_.in.width;
      if (state.first_window != first || state.windows.count != count)
        state.windows = windows_->gather(band.source, 0, first, count, band.scratch + windows_offset_);
      state.first_window = first;
    }
    const simd::Target result = target.at((band.image * out.height + band.y) * out.width, 0);
    simd::Target filtered = result;
    if (between_.stride > 0) {
      if (layers_.after) filtered = between_;
      filtered.data = band.scratch + between_offset_;
      filtered.stride = between_.stride;
    }
    for (size_t slice = band.slice; slice < std::min(band.slice + slice_tile_, slices_); ++slice)
      filter_slice(band, slice, end, first_row, state.windows, filtered.at(0, slice * kSlice));
    if (between_.stride == 0) return;
    const size_t pixels = (end - band.y) * out.width;
    if (!layers_.after) return copy_pixels(filtered.data, filtered.stride, pixels, result.stride, result);
    auto* terms = reinterpret_cast<simd::RowTerms*>(band.scratch + terms_offset_);
    const simd::Rows rows{filtered.data, filtered.stride, pixels, terms, has_offsets()};
    if (has_offsets()) sum_bytes(rows, out.channels, layers_.after->offset_factor, terms);
    multiply_columns(*layers_.after, rows, {0, 0, layers_.after->out.channels}, result, band.scratch + after_offset_);
  }

  // Filters one slice of a band. `windows` start at `first_row`, the first row that is not yet in the ring.
  void filter_slice(const Band& band, size_t slice, size_t end, int32_t first_row, const simd::Rows& windows,
                    const simd::Target& target) const {
    const Extent& in = filter_.in;
    const int32_t size = filter_.down.size;
    const size_t row_size = ring_width_ * kSliceSize;
    std::byte* ring = band.scratch + (slice - band.slice) % ring_count_ * ring_rows_ * row_size;
    const size_t channels = std::min(kSlice, in.channels - slice * kSlice);
    const size_t pixel_size = in.channels * input_size_;

    simd::Panels panels{};
    simd::Target fed;
    if (layers_.before) {
      panels = columns_of(before_panels_, slice * kSlice, round_up(channels, simd::kPanel));
      fed = before_target_.at(0, slice * kSlice);
      fed.stride = kSliceSize;
      fed.format = in_ring_;
    }
    std::array<const float*, kMaxFilterRows> rows;
    simd::Centering centering = centering_;
    if (band.source.images != nullptr) {
      const RowQuantization& plan = band.source.images[band.image];
      centering = {0, static_cast<uint8_t>(plan.zero_point), plan.scale};
    }
    const size_t taps = size * filter_.across.size;
    simd::DepthwiseRow task{rows.data(),
                            0,
                            0,
                            filter_.weights.as<float>().data() + slice * kSlice * (1 + taps),
                            taps,
                            channels,
                            filter_.out.width,
                            static_cast<size_t>(filter_.across.size),
                            static_cast<size_t>(filter_.across.stride),
                            static_cast<size_t>(filter_.across.dilation),
                            scales_ == nullptr ? nullptr : scales_ + slice * kSlice};
    int32_t next = first_row;
    for (size_t y = band.y; y < end; ++y) {
      const int32_t start = filter_.down.start(y);
      const int32_t top = std::max(start, 0);
      const int32_t bottom = rows_read(y + 1);
      for (next = std::max(next, top); next < bottom; ++next) {
        fed.data = ring + next % ring_rows_ * row_size + filter_.across.pad * kSliceSize;
        if (layers_.before) {
          multiply(windows.part((next - first_row) * in.width, in.width), panels, fed);
        } else {
          const std::byte* from =
              band.source.data + (band.image * in.height + next) * in.width * pixel_size + slice * kSlice * input_size_;
          copy_runs(from, pixel_size, centering, {fed.data, kSliceSize, in.width, channels, in_ring_});
        }
      }
      const int32_t dilation = filter_.down.dilation;
      int32_t skipped = 0;
      while (skipped < size && start + skipped * dilation < 0) ++skipped;
      task.skipped_taps = skipped * filter_.across.size;
      task.row_count = 0;
      int32_t row = start + skipped * dilation;
      for (size_t slot = static_cast<size_t>(row) % ring_rows_; skipped < size && row < bottom; row += dilation) {
        rows[task.row_count++] = reinterpret_cast<const float*>(ring + slot * row_size);
        slot += dilation;
        if (slot >= ring_rows_) slot -= ring_rows_;
      }
      row_kernel_.run(task, target.at((y - band.y) * task.width, 0));
    }
  }

  DepthwiseBlock layers_;
  const Layer& filter_;
  std::optional<Windows> windows_;
  size_t threads_;
  simd::DepthwiseKernel row_kernel_;
  size_t slices_;
  simd::Centering centering_;
  simd::Target between_;
  size_t ring_rows_;
  Format in_ring_ = filter_.is_float() ? Format::kFloat : Format::kRounded;
  size_t input_size_ = filter_.is_float() ? sizeof(float) : 1;
  const float* scales_ = scales_of_filter(filter_);
  simd::Panels before_panels_ = layers_.before ? panels_of(*layers_.before) : simd::Panels{};
  // This target's data pointer is a placeholder, since the results go to the rings.
  simd::Target before_target_ =
      layers_.before ? layers_.before->target(layers_.before->weights.data(), nullptr) : simd::Target{};

  size_t band_ = 0;
  size_t slice_tile_ = 0;
  size_t ring_width_;
  size_t ring_count_;
  size_t between_offset_;
  size_t terms_offset_;
  size_t after_offset_;
  size_t windows_offset_;
  size_t scratch_size_;
};

}  // namespace

size_t ring_rows(const Layer& filter) { return std::min<size_t>(filter.down.extent(), filter.in.height); }

bool suits_after(const Layer& filter, const Layer& after, size_t threads) {
  const size_t weights_size = after.depth() * after.out.channels * after.input_size();
  const size_t rows = filter.batch * filter.out.height;
  return !after.depthwise && after.is_pointwise() && after.groups == 1 && after.format == filter.format &&
         !filter.is_dynamic() && after.node->as<Conv2d>() != nullptr && weights_size <= kMaxWeightsSize &&
         rows >= 8 * threads;
}

bool suits_before(const Layer& before, const Layer& filter) {
  // Each row of the image is a GEMM of its own. A short one leaves the processor waiting, which a deep layer does not
  // make up for.
  const size_t least_width = before.depth() < 48 ? 4 : 10;
  return !before.depthwise && before.groups == 1 && before.format == filter.format && !filter.is_dynamic() &&
         before.type != simd::WeightType::kNarrow && before.node->as<Conv2d>() != nullptr &&
         filter.in.width >= least_width && filter.in.width <= kBandSize / before.depth() &&
         filter.down.stride <= kMaxStrideDown && filter.down.extent() <= kMaxExtentDown;
}

Kernel fused_depthwise_kernel(DepthwiseBlock layers, size_t threads) {
  const auto work = std::make_shared<const FusedDepthwise>(std::move(layers), threads);
  return kernel_of(work, work->threads(), "depthwise");
}

}  // namespace tensorlane::cpu
