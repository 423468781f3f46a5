#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "backends/reference/kernels.h"
#include "graph/resize.h"

namespace tensorlane::reference {
namespace {

// Lists the pixels along one axis that the window at `position` covers. A window can be far larger than its image.
Ints covered(const WindowAxis& axis, int64_t position, int64_t size) {
  const int64_t first = std::max<int64_t>(0, (axis.dilation - 1 - axis.source(position, 0)) / axis.dilation);
  Ints pixels;
  for (int64_t tap = first; tap < axis.size && axis.source(position, tap) < size; ++tap) {
    pixels.push_back(axis.source(position, tap));
  }
  return pixels;
}

// Calls `use(first pixel of the input image, y, x)` for each output pixel, in order.
template <class Use>
void for_each_pixel(const KernelCall& call, Use use) {
  const Shape& in = call.input().shape();
  const Shape& out = call.output().shape();
  for (int64_t batch = 0; batch < out[0]; ++batch) {
    for (int64_t y = 0; y < out[1]; ++y) {
      for (int64_t x = 0; x < out[2]; ++x) use(batch * in[1] * in[2], y, x);
    }
  }
}

}  // namespace

void compute(const Pool2d& pool, const KernelCall& call) {
  const Shape& in = call.input().shape();
  const Reals input = read_reals(call.input());
  const bool average = pool.op == PoolOp::kAverage;
  Reals values;
  for_each_pixel(call, [&](int64_t image, int64_t y, int64_t x) {
    const Ints rows = covered(pool.window.height, y, in[1]);
    const Ints columns = covered(pool.window.width, x, in[2]);
    for (int64_t c = 0; c < in[3]; ++c) {
      double result = average ? 0 : -std::numeric_limits<double>::infinity();
      for (const int64_t row : rows) {
        for (const int64_t column : columns) {
          const double value = input[(image + row * in[2] + column) * in[3] + c];
          result = average ? result + value : std::max(result, value);
        }
      }
      values.push_back(average ? result / static_cast<double>(rows.size() * columns.size()) : result);
    }
  });
  call.finish(values);
}

void compute(const Resize& resize, const KernelCall& call) {
  const Shape& in = call.input().shape();
  const std::vector<ResizeTap> rows = resize_taps(resize, in[1], call.output().shape()[1]);
  const std::vector<ResizeTap> columns = resize_taps(resize, in[2], call.output().shape()[2]);
  if (!resize.linear) {
    const size_t size = in[3] * size_of(call.input().dtype());
    std::byte* to = call.output().bytes.data();
    for (int64_t batch = 0; batch < in[0]; ++batch) {
      for (const ResizeTap& row : rows) {
        const std::byte* from = call.input().bytes.data() + (batch * in[1] + row.low) * in[2] * size;
        for (const ResizeTap& column : columns) to = copy_run(from + column.low * size, size, to);
      }
    }
    return;
  }
  const Reals input = read_reals(call.input());
  Reals values;
  for_each_pixel(call, [&](int64_t image, int64_t y, int64_t x) {
    for (int64_t c = 0; c < in[3]; ++c) {
      const auto across = [&](int64_t row) {
        const double* line = &input[(image + row * in[2]) * in[3] + c];
        return std::lerp(line[columns[x].low * in[3]], line[columns[x].high * in[3]], double{columns[x].weight});
      };
      values.push_back(std::lerp(across(rows[y].low), across(rows[y].high), double{rows[y].weight}));
    }
  });
  call.finish(values);
}

}  // namespace tensorlane::reference
