#include "formats/onnx/operators/regions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/budget.h"
#include "base/error.h"
#include "formats/onnx/operators/windows.h"

namespace tensorlane::onnx {
namespace {

// A pixel along one axis, and its weight.
struct Tap {
  size_t pixel;
  float weight;
};

// The kernel takes NHWC images, regions of [x1, y1, x2, y2], and each region's image.
struct RegionPool {
  // Lists the taps of one bin along an axis, for a region from `start` to `end`.
  std::vector<Tap> find_taps(float start, float end, size_t bin, int64_t bins, int64_t length) const {
    const auto index = static_cast<float>(bin);
    const auto limit = static_cast<float>(length);
    if (!std::isfinite(end * scale - start * scale))
      bad_input("a region cannot span ", double{start}, " to ", double{end});
    std::vector<Tap> taps;
    if (!interpolates) {
      start = std::round(start * scale);
      const float size = std::max(std::round(end * scale) - start + 1, 1.F) / static_cast<float>(bins);
      const auto pixel = [&](float at) { return static_cast<size_t>(std::clamp(start + at, 0.F, limit)); };
      const size_t last = std::min<size_t>(pixel(std::ceil((index + 1) * size)), length);
      for (size_t i = pixel(std::floor(index * size)); i < last; ++i) taps.push_back({i, 1});
      return taps;
    }
    start = start * scale - shift;
    const float whole = end * scale - shift - start;
    const float size = (shift == 0 ? std::max(whole, 1.F) : whole) / static_cast<float>(bins);
    const float count = ratio > 0 ? ratio : std::ceil(size);
    if (count > 0x1p20F) bad_input("a bin cannot have ", double{count}, " samples along an axis");
    for (int i = 0; i < static_cast<int>(std::max(count, 0.F)); ++i) {
      const float at = start + index * size + (static_cast<float>(i) + 0.5F) * size / count;
      const float share = at < -1 || at > limit ? 0 : takes_max ? 1 : 1 / count;
      const float inside = std::clamp(at, 0.F, limit - 1);
      const size_t low = std::min<size_t>(static_cast<size_t>(inside), length - 1);
      const float past = inside - static_cast<float>(low);
      taps.push_back({low, (1 - past) * share});
      taps.push_back({std::min<size_t>(low + 1, length - 1), past * share});
    }
    return taps;
  }

  void operator()(Tensors in, Tensors out) const {
    const Shape& shape = in[0].shape();
    const size_t width = shape[2];
    const size_t channels = shape[3];
    const size_t rows = out[0].shape()[1];
    const size_t columns = out[0].shape()[2];
    const std::array<float, 4>* region = in[1].bytes.as<std::array<float, 4>>().data();
    float* to = out[0].bytes.as<float>().data();
    for (const int64_t index : read_integers(in[2])) {
      const float* image = &in[0].bytes.as<float>()[checked_index(index, shape[0]) * shape[1] * width * channels];
      const auto [left, top, right, bottom] = *region++;
      for (size_t bin = 0; bin < rows * columns; ++bin, to += channels) {
        const std::vector<Tap> down = find_taps(top, bottom, bin / columns, out[0].shape()[1], shape[1]);
        const std::vector<Tap> across = find_taps(left, right, bin % columns, out[0].shape()[2], shape[2]);
        charge_work(static_cast<double>(down.size() + 4) * static_cast<double>(across.size() + 4) *
                    (1 + static_cast<double>(channels) / 16));
        std::fill_n(to, channels, takes_max && !down.empty() && !across.empty() ? -HUGE_VALF : 0);
        for (const Tap& y : down) {
          for (const Tap& x : across)
            add(image + (y.pixel * width + x.pixel) * channels, y.weight * x.weight, {to, channels});
        }
      }
    }
  }

  // The standard's maximum is that of the weighted corners, and not of the interpolated samples.
  void add(const float* pixel, float weight, std::span<float> totals) const {
    if (takes_max) {
      for (float& total : totals) total = std::max(total, weight * *pixel++);
    } else {
      for (float& total : totals) total += weight * *pixel++;
    }
  }

  float scale;
  bool takes_max = true;
  bool interpolates = false;
  float shift = 0;
  float ratio = 0;
};

float scale_of(const Operator& op) { return static_cast<float>(op.get_float("spatial_scale", 1)); }

Value pool_regions(Builder& b, Value x, Value regions, Value indices, const Ints& bins, const RegionPool& kernel) {
  const auto [batch, channels, height, width] = x.dims<4>();
  if (x.dtype() != DType::kFloat32) unsupported("cannot pool regions of ", x.type());
  if (!is_integer(indices.dtype())) malformed("indices cannot be ", indices.type());
  if (bins.size() != 2 || std::ranges::min(bins) < 1) malformed("a region cannot be pooled to ", bins);
  if (height * width == 0) invalid("cannot pool the empty image ", x.shape());
  regions.require_dtype(DType::kFloat32).require_shape({indices.count(), 4});
  const TensorType type{{}, {indices.count(), bins[0], bins[1], channels}};
  return channels_first(b, b.opaque_one({channels_last(b, x), regions, indices}, type, kernel));
}

}  // namespace

Value roi_align(Builder& b, const Operator& op) {
  const bool shifts =
      op.opset() >= 16 && op.get_choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
  const RegionPool kernel{scale_of(op), op.get_choice("mode", {"avg", "max"}) == 1, true, shifts ? 0.5F : 0,
                          static_cast<float>(op.get_int("sampling_ratio", 0))};
  return pool_regions(b, op.input(0), op.input(1), op.input(2),
                      {op.get_int("output_height", 1), op.get_int("output_width", 1)}, kernel);
}

Value max_roi_pool(Builder& b, const Operator& op) {
  const Value regions = op.input(1).require_shape({op.input(1).dim(0), 5});
  return pool_regions(b, op.input(0), b.slice_axis(regions, 1, 1, 4),
                      b.convert(b.slice_axis(regions, 1, 0, 1), DType::kInt32), op.get_ints("pooled_shape"),
                      {scale_of(op)});
}

}  // namespace tensorlane::onnx
