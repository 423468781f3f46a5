#include "backends/cpu/layers/direct.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/tasks.h"

namespace tensorlane::cpu {
namespace {

constexpr size_t kPatchSize = 128 << 10;
constexpr double kMostPatchSize = 4 << 20;
// Each row of results reads all the weights. If they are larger than this, it must be long.
constexpr size_t kCachedWeightsSize = 256 << 10;
constexpr size_t kLongRow = 40;
constexpr size_t kMostWidth = 14 * simd::kRowUnit;

// The number of neighbouring taps that are contiguous in the image, and so make one segment of a window.
size_t joined_taps(const Layer& layer) {
  return layer.groups == 1 && layer.across.dilation == 1 ? layer.across.size : 1;
}

size_t segment_size(const Layer& layer) {
  return joined_taps(layer) * (layer.in.channels / layer.groups) * size_of(layer.row_format());
}

// The pixels that some results read along one axis.
size_t reach(const Slide& slide, size_t results) { return (results - 1) * slide.stride + slide.extent(); }

// A task is a rectangle of one image's results, with some of the columns of one group.
class Direct {
 public:
  Direct(Layer layer, size_t threads)
      : layer_(std::move(layer)), threads_(threads), pixel_size_(layer_.in.channels * size_of(layer_.row_format())) {
    const Extent& out = layer_.out;
    const size_t columns = out.channels / layer_.groups;
    const size_t wanted = tasks_wanted(threads, layer_.batch * layer_.groups);
    const size_t most = std::clamp(kPatchSize / (pixel_size_ * layer_.across.stride), kLongRow, kMostWidth);
    // Threads share whichever is smaller, the results or the weights, and divide the other.
    const size_t parts = out.pixels() >= columns ? wanted : 1;
    const size_t across = std::max(divide_up(out.width, most), divide_up(parts, out.height));
    width_ = std::min(round_up(divide_up(out.width, across), simd::kRowUnit), out.width);
    pitch_ = round_up(reach(layer_.across, width_) * pixel_size_, 16) + 16;
    const size_t rows = std::max<size_t>(kPatchSize / pitch_, 2 * layer_.down.extent()) / layer_.down.stride;
    height_ = divide_up(out.height, std::max(divide_up(out.height, rows), divide_up(parts, across)));
    const size_t rectangles = divide_up(out.height, height_) * divide_up(out.width, width_);
    column_tile_ = round_up(divide_up(columns, divide_up(wanted, rectangles)), simd::kPanel);
    terms_offset_ = checked_product(reach(layer_.down, height_), pitch_);
    for (size_t tap = 0; tap < layer_.taps(); tap += joined_taps(layer_)) {
      starts_.push_back(tap / layer_.across.size * layer_.down.dilation * pitch_ +
                        tap % layer_.across.size * layer_.across.dilation * pixel_size_);
    }
  }

  const Layer& first() const { return layer_; }
  size_t scratch_size() const { return round_up(terms_offset_ + width_ * sizeof(simd::RowTerms), kCacheLine); }

  void run(const Buffers& buffers, const Source& source, std::byte* workspace) const {
    const simd::Target target = layer_.target(buffers);
    const Extent& out = layer_.out;
    const size_t columns = out.channels / layer_.groups;
    struct Copied {
      size_t first = SIZE_MAX;
    };
    run_tasks<Copied>({layer_.batch, out.height, out.width, layer_.groups, columns},
                      {1, height_, width_, 1, column_tile_}, threads_,
                      [&](Copied& copied, size_t thread, const Job::Sizes& at) {
                        const auto [image, top, left, group, column, unused] = at;
                        std::byte* patch = workspace + thread * scratch_size();
                        const size_t first = (image * out.height + top) * out.width + left;
                        const size_t height = std::min(height_, out.height - top);
                        const size_t width = std::min(width_, out.width - left);
                        if (std::exchange(copied.first, first) != first) copy_patch(source, at, height, width, patch);
                        simd::Rows rows{.data = patch + group * (pixel_size_ / layer_.groups),
                                        .stride = layer_.across.stride * pixel_size_,
                                        .count = width,
                                        .terms = reinterpret_cast<simd::RowTerms*>(patch + terms_offset_),
                                        .is_dynamic = layer_.is_dynamic(),
                                        .starts = starts_.data(),
                                        .segment_steps = layer_.steps() / starts_.size()};
                        const simd::Panels panels =
                            columns_of(panels_of(layer_, group), column, std::min(column_tile_, columns - column));
                        for (size_t y = 0; y < height; ++y, rows.data += layer_.down.stride * pitch_)
                          multiply(rows, panels, target.at(first + y * out.width, group * columns + column));
                      });
  }

 private:
  // Copying a run may overwrite the start of the next, so the runs are written in order.
  void copy_patch(const Source& source, const Job::Sizes& at, size_t height, size_t width, std::byte* patch) const {
    const Extent& in = layer_.in;
    const uint32_t padding = padding_of(layer_, source, at[0]);
    // The pixels along one axis of the patch lie in the image from `first` to `last`.
    struct Overlap {
      Overlap(int32_t start, size_t count, size_t image)
          : size(static_cast<int32_t>(count)),
            first(std::clamp(-start, 0, size)),
            last(std::clamp(static_cast<int32_t>(image) - start, first, size)),
            origin(start + first) {}
      int32_t size, first, last;
      size_t origin;
    };
    const Overlap down(layer_.down.start(at[1]), reach(layer_.down, height), in.height);
    const Overlap across(layer_.across.start(at[2]), reach(layer_.across, width), in.width);
    const auto box = [&](int32_t top, int32_t bottom, int32_t left, int32_t right) {
      return simd::Runs{patch + top * pitch_ + left * pixel_size_, pitch_,
                        static_cast<size_t>(left < right ? bottom - top : 0), (right - left) * in.channels,
                        layer_.row_format()};
    };
    const size_t from_size = in.channels * (layer_.is_float() ? sizeof(float) : 1);
    fill_runs(box(0, down.first, 0, across.size), padding);
    fill_runs(box(down.first, down.last, 0, across.first), padding);
    copy_runs(source.data + ((at[0] * in.height + down.origin) * in.width + across.origin) * from_size,
              in.width * from_size, layer_.centering(), box(down.first, down.last, across.first, across.last));
    fill_runs(box(down.first, down.last, across.last, across.size), padding);
    fill_runs(box(down.last, down.size, 0, across.size), padding);
    if (source.images == nullptr) return;
    std::fill_n(reinterpret_cast<simd::RowTerms*>(patch + terms_offset_), width,
                simd::RowTerms{0, source.images[at[0]].zero_point, source.images[at[0]].scale});
  }

  Layer layer_;
  size_t threads_;
  size_t pixel_size_;
  size_t width_;
  size_t height_;
  size_t column_tile_;
  // The bytes in a row of the patch.
  size_t pitch_;
  size_t terms_offset_;
  // Where each segment of a window starts, from the window's first pixel.
  std::vector<size_t> starts_;
};

}  // namespace

bool suits_direct(const Layer& layer) {
  if (layer.is_pointwise() || layer.sparse || layer.offset_factor != 0 || segment_size(layer) % 4 != 0) return false;
  const size_t least_width = layer.weights.size() / layer.groups > kCachedWeightsSize ? kLongRow : 8;
  // Windows that overlap little, or that are spread widely, are as quick to gather.
  const auto& [down, across] = std::pair(layer.down, layer.across);
  const auto width = static_cast<double>(std::min(layer.out.width, kMostWidth));
  const double row = (width * across.stride + across.extent()) * static_cast<double>(layer.in.channels);
  const double gathered = width * static_cast<double>(layer.depth() * layer.groups);
  return layer.out.width >= least_width && down.stride <= down.extent() && down.dilation <= 8 &&
         row * down.stride < 0.75 * gathered && row * down.extent() * sizeof(float) <= kMostPatchSize;
}

Kernel direct_kernel(Layer layer, size_t threads) {
  return kernel_of(std::make_shared<const Direct>(std::move(layer), threads), threads, "direct");
}

}  // namespace tensorlane::cpu
