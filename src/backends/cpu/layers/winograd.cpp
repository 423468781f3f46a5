#include "backends/cpu/layers/winograd.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "backends/cpu/layers/gemm.h"
#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/simd/winograd.h"

namespace tensorlane::cpu {
namespace {

using simd::kPanel;
constexpr size_t kPoints = simd::kWinogradPoints;
constexpr size_t kResults = simd::kWinogradResults;

// These are chosen for a second-level cache of half a megabyte to one.
constexpr size_t kWholeFilterSize = 640 << 10;
constexpr size_t kFilterSize = 160 << 10;
constexpr size_t kInputsSize = 640 << 10;
constexpr size_t kMostChannels = 4096;

size_t tiles_of(const Layer& layer) {
  return layer.batch * divide_up(layer.out.height, kResults) * divide_up(layer.out.width, kResults);
}

// An odd number of cache lines keeps the points' matrices from competing for the same cache sets.
size_t spaced(size_t floats) { return (divide_up(floats, 16) | 1) * 16; }

// A task has some tiles and some of the output's channels.
class Winograd {
 public:
  Winograd(Layer layer, size_t threads)
      : layer_(std::move(layer)),
        threads_(threads),
        tiles_(tiles_of(layer_)),
        row_(round_up(layer_.in.channels, 4)),
        panel_(panel_size(simd::WeightType::kFloat, layer_.in.channels) / sizeof(float)) {
    const size_t panels = divide_up(layer_.out.channels, kPanel);
    const size_t panel_bytes = kPoints * panel_ * sizeof(float);
    // A thread transforms a small filter once, and a large one again for each block of tiles.
    const bool is_small = panels * panel_bytes <= kWholeFilterSize;
    const size_t most = std::clamp<size_t>(is_small ? 0 : kInputsSize / (kPoints * row_ * sizeof(float)),
                                           simd::kRowUnit, 3 * simd::kRowUnit);
    const size_t blocks = divide_up(tiles_, most);
    block_ = std::min(round_up(divide_up(tiles_, blocks), simd::kRowUnit / 4), tiles_);
    const size_t parts = blocks < 2 * threads - 1 ? threads : 1;
    columns_ = kPanel * (is_small ? divide_up(panels, parts) : std::max<size_t>(kFilterSize / panel_bytes, 1));
    inputs_stride_ = spaced(block_ * row_);
    filter_stride_ = spaced(columns_ / kPanel * panel_);
    sums_stride_ = spaced(block_ * columns_);
  }

  size_t scratch_size() const {
    return round_up((kPoints * (inputs_stride_ + filter_stride_ + sums_stride_) + row_) * sizeof(float), kCacheLine);
  }

  // Returns whether all the results are finite.
  bool run(const Buffers& buffers) const {
    const simd::Target target = layer_.target(buffers);
    std::atomic<bool> is_finite = true;
    struct Held {
      size_t tile = SIZE_MAX;
      size_t column = SIZE_MAX;
    };
    run_tasks<Held>({tiles_, layer_.out.channels}, {block_, columns_}, threads_,
                    [&](Held& held, size_t thread, const Job::Sizes& at) {
                      auto* inputs = reinterpret_cast<float*>(aligned(buffers.workspace) + thread * scratch_size());
                      float* filter = inputs + kPoints * inputs_stride_;
                      float* sums = filter + kPoints * filter_stride_;
                      const size_t count = std::min(block_, tiles_ - at[0]);
                      const simd::Panels taps =
                          columns_of(panels_of(layer_), at[1], std::min(columns_, layer_.out.channels - at[1]));
                      if (std::exchange(held.tile, at[0]) != at[0])
                        transform_inputs(buffers.in<float>(), at[0], count, sums + kPoints * sums_stride_, inputs);
                      if (std::exchange(held.column, at[1]) != at[1]) transform_filter(taps, filter);
                      multiply_points(inputs, count, filter, taps.columns, sums);
                      if (!store(sums, at[0], count, taps, target.at(0, at[1]))) is_finite = false;
                    });
    return is_finite;
  }

 private:
  // The first result of a tile.
  struct Corner {
    size_t image;
    size_t y;
    size_t x;
  };

  Corner corner_of(size_t tile) const {
    const size_t across = divide_up(layer_.out.width, kResults);
    const size_t down = divide_up(layer_.out.height, kResults);
    return {tile / across / down, tile / across % down * kResults, tile % across * kResults};
  }

  void transform_inputs(const float* input, size_t first, size_t count, float* zeros, float* to) const {
    const Extent in = layer_.in;
    std::fill_n(zeros, row_, 0.F);
    std::array<const float*, kPoints> pixels;
    for (size_t tile = 0; tile < count; ++tile) {
      const Corner corner = corner_of(first + tile);
      // A position before the image wraps around to one after it.
      const size_t top = layer_.down.start(corner.y);
      const size_t left = layer_.across.start(corner.x);
      for (size_t i = 0; i < kPoints; ++i) {
        const size_t y = top + i / simd::kWinogradSide;
        const size_t x = left + i % simd::kWinogradSide;
        pixels[i] = y < in.height && x < in.width
                        ? input + ((corner.image * in.height + y) * in.width + x) * in.channels
                        : zeros;
      }
      simd::transform_inputs(pixels, in.channels, to + tile * row_, inputs_stride_);
    }
  }

  void transform_filter(const simd::Panels& taps, float* to) const {
    for (size_t column = 0; column < taps.columns; column += kPanel, to += panel_) {
      simd::transform_filter(reinterpret_cast<const float*>(columns_of(taps, column, kPanel).data), layer_.in.channels,
                             to, filter_stride_);
    }
  }

  void multiply_points(const float* inputs, size_t count, const float* filter, size_t columns, float* sums) const {
    for (size_t point = 0; point < kPoints; ++point) {
      simd::multiply(
          {reinterpret_cast<const std::byte*>(inputs + point * inputs_stride_), row_ * sizeof(float), count},
          {reinterpret_cast<const std::byte*>(filter + point * filter_stride_), simd::WeightType::kFloat,
           layer_.in.channels, round_up(columns, kPanel)},
          {.data = reinterpret_cast<std::byte*>(sums + point * sums_stride_), .stride = columns_ * sizeof(float)});
    }
  }

  bool store(const float* sums, size_t first, size_t count, const simd::Panels& taps,
             const simd::Target& target) const {
    const Extent& out = layer_.out;
    bool is_finite = true;
    for (size_t tile = 0; tile < count; ++tile) {
      const auto [image, y, x] = corner_of(first + tile);
      is_finite &= transform_sums(sums + tile * columns_, sums_stride_, taps,
                                  {std::min(kResults, out.height - y), std::min(kResults, out.width - x), out.width},
                                  target.at((image * out.height + y) * out.width + x, 0));
    }
    return is_finite;
  }

  Layer layer_;
  size_t threads_;
  size_t tiles_;
  // These two are the floats in a row of transformed inputs, and in a panel of the transformed filter.
  size_t row_;
  size_t panel_;
  // A task's tiles and channels.
  size_t block_;
  size_t columns_;
  // The floats from one point's matrix to the next.
  size_t inputs_stride_;
  size_t filter_stride_;
  size_t sums_stride_;
};

}  // namespace

bool suits_winograd(const Layer& layer) {
  const auto is_plain = [](const Slide& slide) { return slide.size == 3 && slide.stride == 1 && slide.dilation == 1; };
  if (layer.type != simd::WeightType::kFloat || layer.groups > 1 || layer.sparse || !is_plain(layer.down) ||
      !is_plain(layer.across) || layer.out.channels % 4 != 0 || layer.in.channels > kMostChannels)
    return false;
  // These are rough counts of a processor's cycles.
  const auto inputs = static_cast<double>(layer.in.channels);
  const auto outputs = static_cast<double>(round_up(layer.out.channels, kPanel));
  const double direct = static_cast<double>(layer.batch * layer.out.pixels()) * 9 * inputs * (outputs + 4) / 8;
  const double for_tile = 4.5 * (inputs + 3) * outputs + 30 * (inputs + outputs) + 100;
  const double transformed = static_cast<double>(tiles_of(layer)) * for_tile + 12 * inputs * outputs + 2000;
  // Whole numbers have exact sums, on which integer operators rely, and the transforms would round them.
  return transformed < 0.9 * direct && !has_only_whole_weights(layer);
}

// The transforms spread an infinity or a NaN over a whole tile. The layer is then computed again, directly.
Kernel winograd_kernel(Layer layer, size_t threads) {
  Kernel kernel = gemm_kernel(layer, threads);
  const auto winograd = std::make_shared<const Winograd>(std::move(layer), threads);
  kernel.workspace_size =
      std::max(kernel.workspace_size, checked_product(threads, winograd->scratch_size()) + kCacheLine);
  kernel.run = [winograd, directly = std::move(kernel.run)](const Buffers& buffers) {
    if (!winograd->run(buffers)) directly(buffers);
  };
  kernel.kind = "winograd";
  return kernel;
}

}  // namespace tensorlane::cpu
