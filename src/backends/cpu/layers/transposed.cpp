#include "backends/cpu/layers/transposed.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/layers/packing.h"
#include "backends/cpu/layers/tasks.h"
#include "backends/cpu/layers/windows.h"

namespace tensorlane::cpu {
namespace {

constexpr size_t kSumsSize = 256 << 10;
constexpr size_t kProductsSize = 128 << 10;
constexpr size_t kBiasRun = 64;

struct Span {
  size_t size() const { return last - first; }

  int32_t first;
  int32_t last;
};

// Gives the numbers n below `count` for which n * step lies from `least` to `most`.
Span multiples_between(int32_t least, int32_t most, int32_t step, size_t count) {
  const int32_t last = most < 0 ? 0 : std::min(most / step + 1, static_cast<int32_t>(count));
  return {std::min((std::max(least, 0) + step - 1) / step, last), last};
}

// Gives the inputs along one axis whose windows reach some of the results.
Span inputs_of(const Slide& slide, Span results, size_t count) {
  return multiples_between(results.first + slide.pad - slide.extent() + 1, results.last - 1 + slide.pad, slide.stride,
                           count);
}

// A task is a rectangle of one image's results. Their sums have a margin at each side for the taps that fall outside.
class Transposed {
 public:
  Transposed(Layer layer, size_t threads)
      : layer_(std::move(layer)),
        windows_(layer_),
        threads_(threads),
        margin_(layer_.across.extent() - 1),
        row_columns_(layer_.across.size * layer_.out.channels),
        products_stride_(round_up(layer_.columns(), simd::kPanel)) {
    const Extent& out = layer_.out;
    const size_t wanted = tasks_wanted(threads, layer_.batch);
    const size_t pixels = std::min(kSumsSize / sizeof(float) / out.channels, divide_up(out.pixels(), wanted));
    // An input whose window lies in two rectangles is read for both, so they are at least a few windows large.
    const auto tile = [](size_t size, size_t unit, size_t least, size_t most) {
      return std::min(size, round_up(divide_up(size, std::max<size_t>(size / std::max({least, most, unit}), 1)), unit));
    };
    width_ = tile(out.width, layer_.across.stride, 40 * std::min<size_t>(margin_ + 1, out.width), pixels);
    height_ = tile(out.height, layer_.down.stride, 2 * std::min<size_t>(layer_.down.size, out.height),
                   pixels / (width_ + 2 * margin_));
    pitch_ = checked_product(width_ + 2 * margin_, out.channels);
    most_rows_ =
        std::min(round_up(std::clamp<size_t>(kProductsSize / sizeof(float) / products_stride_, 1, 240), simd::kRowUnit),
                 layer_.in.pixels());
    const size_t run_size = round_up((kBiasRun + out.channels) * sizeof(float) + 16, kCacheLine);
    biases_offset_ = round_up(checked_product(height_, pitch_ * sizeof(float)), kCacheLine) + run_size;
    products_offset_ = biases_offset_ + run_size;
    windows_offset_ = products_offset_ + checked_product(most_rows_, products_stride_ * sizeof(float));
  }

  const Layer& first() const { return layer_; }
  size_t scratch_size() const { return round_up(windows_offset_ + windows_.scratch_size(most_rows_), kCacheLine); }

  void run(const Buffers& buffers, const Source& source, std::byte* workspace) const {
    const simd::Target target = layer_.target(buffers);
    const Extent& out = layer_.out;
    run_tasks<bool>({layer_.batch, out.height, out.width}, {1, height_, width_}, threads_,
                    [&](bool, size_t thread, const Job::Sizes& at) {
                      const auto span = [](size_t first, size_t size, size_t end) {
                        return Span{static_cast<int32_t>(first), static_cast<int32_t>(std::min(first + size, end))};
                      };
                      compute({at[0], span(at[1], height_, out.height), span(at[2], width_, out.width),
                               workspace + thread * scratch_size()},
                              source, target);
                    });
  }

 private:
  struct Task {
    // The sums of one row of results, from the first that is not in the margin.
    float* sums(const Transposed& of, int32_t y) const {
      return reinterpret_cast<float*>(scratch) + (y - rows.first) * of.pitch_ + of.margin_ * of.layer_.out.channels;
    }

    size_t image;
    Span rows;
    Span columns;
    std::byte* scratch;
  };

  void compute(const Task& task, const Source& source, const simd::Target& target) const {
    const size_t channels = layer_.out.channels;
    const size_t pixel_size = channels * sizeof(float);
    // The sums start as the biases. A narrow pixel is slow to copy, so a run of them is made first.
    const size_t run = divide_up(kBiasRun, channels);
    std::byte* biases = task.scratch + biases_offset_;
    simd::copy_runs(layer_.weights.data() + layer_.weights.size() - pixel_size, 0, {},
                    {biases, pixel_size, run, channels, simd::Format::kFloat});
    simd::copy_runs(biases, 0, {},
                    {task.scratch, run * pixel_size, divide_up(task.rows.size() * pitch_, run * channels),
                     run * channels, simd::Format::kFloat});
    const Span rows = inputs_of(layer_.down, task.rows, layer_.in.height);
    const Span columns = inputs_of(layer_.across, task.columns, layer_.in.width);
    const size_t all = rows.size() * columns.size();
    for (size_t done = 0, count = 0; done < all; done += count) {
      // One product can go on into the next row only if it has whole rows.
      const size_t x = done % columns.size();
      const size_t left = columns.size() == layer_.in.width ? all - done : columns.size() - x;
      count = divide_up(left, divide_up(left, most_rows_));
      spread(task, source, (rows.first + done / columns.size()) * layer_.in.width + columns.first + x, count);
    }
    for (int32_t y = task.rows.first; y < task.rows.last; ++y) {
      simd::store_sums(task.sums(*this, y), task.columns.size(), channels,
                       target.at((task.image * layer_.out.height + y) * layer_.out.width + task.columns.first, 0));
    }
  }

  // Gives the rows of the filter that take some of the input's rows from `top` to `bottom` into the task.
  Span taps_of(const Task& task, size_t top, size_t bottom) const {
    const Slide& down = layer_.down;
    return multiples_between(task.rows.first - down.start(bottom), task.rows.last - 1 - down.start(top), down.dilation,
                             down.size);
  }

  // Adds the products of `count` pixels of the image, from `first` on.
  void spread(const Task& task, const Source& source, size_t first, size_t count) const {
    const size_t width = layer_.in.width;
    const Span taps = taps_of(task, first / width, (first + count - 1) / width);
    if (taps.size() == 0) return;
    const size_t column = taps.first * row_columns_ / simd::kPanel * simd::kPanel;
    const size_t unit = layer_.type == simd::WeightType::kNarrow ? layer_.columns() : simd::kPanel;
    const simd::Target products{.data = task.scratch + products_offset_, .stride = products_stride_ * sizeof(float)};
    multiply(windows_.gather(source, 0, task.image * layer_.in.pixels() + first, count, task.scratch + windows_offset_),
             columns_of(panels_of(layer_), column, round_up(taps.last * row_columns_ - column, unit)),
             products.at(0, column));

    const Slide& across = layer_.across;
    const size_t channels = layer_.out.channels;
    // Taps that fall side by side are added together.
    const int32_t joined = across.dilation == 1 ? across.size : 1;
    for (size_t done = 0, part = 0; done < count; done += part) {
      const size_t y = (first + done) / width;
      const size_t x = (first + done) % width;
      part = std::min(count - done, width - x);
      const Span own = taps_of(task, y, y);
      for (int32_t ky = own.first; ky < own.last; ++ky) {
        float* sums = task.sums(*this, layer_.down.start(y) + ky * layer_.down.dilation);
        const float* from = reinterpret_cast<const float*>(products.data) + done * products_stride_ + ky * row_columns_;
        for (int32_t kx = 0; kx < across.size; kx += joined) {
          const ptrdiff_t place = across.start(x) + kx * across.dilation - task.columns.first;
          simd::add_runs(from + kx * channels, products_stride_,
                         {reinterpret_cast<std::byte*>(sums + place * static_cast<ptrdiff_t>(channels)),
                          across.stride * channels * sizeof(float), part, joined * channels, simd::Format::kFloat});
        }
      }
    }
  }

  Layer layer_;
  Windows windows_;
  size_t threads_;
  size_t margin_;
  // The columns of one row of the filter.
  size_t row_columns_;
  size_t products_stride_;
  size_t width_;
  size_t height_;
  // The floats in a row of sums.
  size_t pitch_;
  size_t most_rows_;
  size_t biases_offset_;
  size_t products_offset_;
  size_t windows_offset_;
};

}  // namespace

Kernel transposed_kernel(Layer layer, size_t threads) {
  return kernel_of(std::make_shared<const Transposed>(std::move(layer), threads), threads, "transposed");
}

}  // namespace tensorlane::cpu
