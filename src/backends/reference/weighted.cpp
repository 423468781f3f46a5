// Convolutions and matrix multiplications. Each sums products of elements less their zero points, and scales the sums
// afterwards. Doubles hold such sums of integers exactly, so one loop serves every type.
#include <algorithm>
#include <numeric>

#include "backends/reference/kernels.h"

namespace tensorlane::reference {
namespace {

class Accumulation {
 public:
  // With a dynamic range, the input is quantized in `rows` equal parts, each of which gives an equal part of the
  // output.
  Accumulation(const KernelCall& call, DynamicRange dynamic_range, int64_t rows)
      : weights(read_centered(call.inputs[1])), sums(call.output().count()), call_(call) {
    if (dynamic_range == DynamicRange::kNone) {
      input = read_centered(call.input());
      return;
    }
    const std::span<const float> floats = call.input().bytes.as<float>();
    std::vector<int8_t> stored(floats.size() / rows);
    for (int64_t row = 0; row < rows; ++row) {
      const auto [zero_point, scale, inverse] =
          quantize_row(floats.subspan(row * stored.size(), stored.size()), dynamic_range, stored.data());
      for (const int8_t value : stored) input.push_back(value - zero_point);
      row_scales.push_back(scale);
    }
  }

  // `row_of` maps the index of a sum to the input's row.
  template <class RowOf>
  void finish(RowOf row_of) {
    const size_t channels = call_.output().shape().back();
    const Reals bias = call_.inputs.size() > 2 ? read_reals(call_.inputs[2]) : Reals(channels);
    const ElementType& x = call_.input().type.element;
    const ElementType& w = call_.inputs[1].type.element;
    // TFLite's fixed-point arithmetic would not round as WebNN's quantization does.
    const ElementType& y = call_.output().type.element;
    if (x.is_quantized() && y.is_quantized() && !y.ties_to_even()) return requantize(bias);
    for (size_t i = 0; i < sums.size(); ++i) {
      const size_t c = i % channels;
      const double scale = double{w.scale(c)} * (row_scales.empty() ? x.scale() : row_scales[row_of(i)]);
      sums[i] = x.is_quantized() ? (sums[i] + bias[c]) * scale : sums[i] * scale + bias[c];
    }
    call_.finish(sums);
  }

  Reals input;
  Reals weights;
  Reals sums;
  std::vector<float> row_scales;

 private:
  void requantize(const Reals& bias) const {
    const ElementType& x = call_.input().type.element;
    const ElementType& w = call_.inputs[1].type.element;
    const ElementType& y = call_.output().type.element;
    std::vector<FixedPoint> factors;
    for (size_t c = 0; c < bias.size(); ++c) factors.push_back(output_factor(x, w, y, c));
    const bool wide = has_wide_sums(x.dtype(), call_.inputs.size() > 2 ? call_.inputs[2].dtype() : DType::kInt64);
    Ints steps(sums.size());
    for (size_t i = 0; i < sums.size(); ++i) {
      const size_t c = i % bias.size();
      const double sum = sums[i] + bias[c];
      steps[i] = wide ? factors[c].times_wide(static_cast<int64_t>(std::clamp(sum, -0x1p47, 0x1p47)))
                      : factors[c].times(static_cast<int32_t>(std::clamp<double>(sum, INT32_MIN, INT32_MAX)));
    }
    write_steps(std::move(steps), call_.output(), call_.bounds);
  }

  const KernelCall& call_;
};

double dot(const double* a, const double* b, int64_t count, int64_t b_stride = 1) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += a[i] * b[i * b_stride];
  return sum;
}

// Calls `use(position, tap, covered)` for each tap of each window that falls on the image. `position` and `covered`
// count pixels: of the grid of windows, and of the image that they slide over.
template <class Use>
void for_each_tap(const Window& window, const Shape& grid, const Shape& image, Use use) {
  // Without channels there is nothing to sum, and the other sizes can be huge because the tensor takes no memory.
  if (grid[3] == 0 || image[3] == 0) return;
  for (int64_t position = 0; position < grid[0] * grid[1] * grid[2]; ++position) {
    const int64_t batch = position / (grid[1] * grid[2]);
    for (int64_t tap = 0; tap < window.height.size * window.width.size; ++tap) {
      const int64_t y = window.height.source(position / grid[2] % grid[1], tap / window.width.size);
      const int64_t x = window.width.source(position % grid[2], tap % window.width.size);
      if (y >= 0 && y < image[1] && x >= 0 && x < image[2]) use(position, tap, (batch * image[1] + y) * image[2] + x);
    }
  }
}

}  // namespace

void compute(const Conv2d& conv, const KernelCall& call) {
  const Shape& in = call.input().shape();
  const Shape& out = call.output().shape();
  const int64_t taps = conv.window.height.size * conv.window.width.size;
  const int64_t group_inputs = in[3] / conv.groups;
  const int64_t group_outputs = out[3] / conv.groups;
  Accumulation a(call, conv.dynamic_range, in[0]);
  for_each_tap(conv.window, out, in, [&](int64_t position, int64_t tap, int64_t pixel) {
    for (int64_t c = 0; c < out[3]; ++c) {
      const int64_t weight = conv.layout == FilterLayout::kOhwi ? (c * taps + tap) * group_inputs : tap * out[3] + c;
      const double* group = a.input.data() + pixel * in[3] + c / group_outputs * group_inputs;
      a.sums[position * out[3] + c] += dot(group, a.weights.data() + weight, group_inputs);
    }
  });
  a.finish([&](size_t i) { return i / (a.sums.size() / out[0]); });
}

void compute(const ConvTranspose2d& conv, const KernelCall& call) {
  const Shape& in = call.input().shape();
  const Shape& out = call.output().shape();
  const int64_t taps = conv.window.height.size * conv.window.width.size;
  Accumulation a(call, conv.dynamic_range, in[0]);
  for_each_tap(conv.window, in, out, [&](int64_t position, int64_t tap, int64_t pixel) {
    for (int64_t c = 0; c < out[3]; ++c) {
      a.sums[pixel * out[3] + c] +=
          dot(a.input.data() + position * in[3], a.weights.data() + (c * taps + tap) * in[3], in[3]);
    }
  });
  a.finish([&](size_t i) { return i / (a.sums.size() / out[0]); });
}

void compute(const MatMul& matmul, const KernelCall& call) {
  const auto batch_of = [](const Tensor& tensor) { return Shape(tensor.shape().begin(), tensor.shape().end() - 2); };
  const Shape batch = batch_of(call.output());
  const int64_t m = call.output().shape()[batch.size()];
  const int64_t n = call.output().shape().back();
  const int64_t k = call.input().shape().back();
  Accumulation a(call, matmul.dynamic_range, element_count(batch_of(call.input())) * m);
  StridedWalk lefts(batch, broadcast_strides(batch_of(call.inputs[0]), batch));
  StridedWalk rights(batch, broadcast_strides(batch_of(call.inputs[1]), batch));
  Ints rows;
  for (double* sum = a.sums.data(); sum != a.sums.data() + a.sums.size();) {
    const int64_t first_row = lefts.next() * m;
    const double* right = a.weights.data() + rights.next() * k * n;
    for (int64_t row = first_row; row < first_row + m; ++row) {
      const double* left = a.input.data() + row * k;
      // Empty weights have a null address, to which no offset may be added.
      for (int64_t j = 0; j < n; ++j)
        *sum++ = matmul.transpose_b || k == 0 ? dot(left, right + j * k, k) : dot(left, right + j, k, n);
      rows.push_back(row);
    }
  }
  a.finish([&](size_t i) { return rows[i / n]; });
}

}  // namespace tensorlane::reference
