// TensorFlow's features for speech: AudioSpectrogram and Mfcc.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/budget.h"
#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"
#include "numerics/fourier.h"

namespace tensorlane::tflite {
namespace {

// Turns [samples, channels] into [channels, frames, bins], with a periodic Hann window. It is one kernel in double,
// since rounding the windowed samples would change the quiet bins of a pure tone, whose logarithms Mfcc takes.
Value spectrogram(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  const size_t size = options.integer("window_size", 2, 1 << 30);
  const size_t stride = options.integer("stride", 1);
  const Value x = op.input(0).require_dtype(DType::kFloat32);
  const auto [samples, channels] = x.dims<2>();
  const size_t frames = std::cmp_less(samples, size) ? 0 : (samples - size) / stride + 1;
  const size_t length = std::bit_ceil(size);
  const TensorType type{DType::kFloat32,
                        {channels, static_cast<int64_t>(frames), static_cast<int64_t>(length / 2 + 1)}};
  if (type.byte_size() == 0) return b.zeros(type);
  charge_work(64 * static_cast<double>(length));
  Reals window(size);
  for (size_t i = 0; i < size; ++i)
    window[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(size));
  const Value power =
      b.opaque_one({x}, type, [=, fourier = Fourier<Doubles>(length / 2, false)](Tensors in, Tensors out) {
        const auto step = static_cast<size_t>(channels);
        std::vector<Doubles> frame(length);
        std::vector<Doubles> spectrum(length + 2);
        float* to = out[0].bytes.as<float>().data();
        for (size_t row = 0; row < step * frames; ++row) {
          const float* from = &in[0].bytes.as<float>()[row % frames * stride * step + row / frames];
          for (size_t i = 0; i < size; ++i) frame[i][0] = from[i * step] * window[i];
          fourier.of_reals(frame.data(), spectrum.data());
          for (size_t i = 0; i < spectrum.size(); i += 2)
            *to++ = static_cast<float>(spectrum[i][0] * spectrum[i][0] + spectrum[i + 1][0] * spectrum[i + 1][0]);
        }
      });
  return options.flag("magnitude_squared") ? power : b.unary(UnaryOp::kSqrt, power);
}

// Multiplies the last axis by a matrix, whose elements `weight` gives by their row and column.
Value project(Builder& b, Value x, int64_t columns, const std::function<double(double, double)>& weight) {
  const TensorType type{DType::kFloat32, {x.dim(-1), columns}};
  charge_work(32 * static_cast<double>(type.count()));
  Reals weights;
  for (int64_t row = 0; row < x.dim(-1); ++row) {
    for (int64_t column = 0; column < columns; ++column)
      weights.push_back(weight(static_cast<double>(row), static_cast<double>(column)));
  }
  return b.matmul(x, b.constant(Tensor::of_reals(type, weights)));
}

// Takes squared magnitudes and their sample rate. It sums the magnitudes in triangular bands that are evenly spaced in
// mels, and gives the first terms of the cosine transform of the sums' logarithms.
Value mfcc(Builder& b, const Operator& op) {
  const FlexOptions options(op.custom_options());
  // LiteRT drops the limits' fractions.
  const int32_t lower = options.integer("lower_frequency_limit", 0, INT32_MAX - 1, 0);
  const double upper = options.integer("upper_frequency_limit", lower + 1);
  const int32_t bands = options.integer("filterbank_channel_count", 1);
  const int32_t terms = options.integer("dct_coefficient_count", 1, bands);
  const Value power = op.input(0).require_dtype(DType::kFloat32);
  const int64_t bins = power.dims<3>()[2];
  const int64_t rate = op.integer(1);
  const double hertz = 0.5 * static_cast<double>(rate) / static_cast<double>(bins - 1);
  if (bins < 2 || rate < 1 || upper / hertz >= static_cast<double>(bins))
    invalid(bins, " bins at a sample rate of ", rate, " do not reach ", upper, " Hz");
  const auto end = static_cast<int64_t>(upper / hertz) + 1;
  const int64_t first = std::min(static_cast<int64_t>(1.5 + lower / hertz), end);

  const Value magnitudes = b.unary(UnaryOp::kSqrt, b.slice_axis(power, -1, first % bins, end - first));
  const auto mels = [=](double frequency) { return std::log1p(frequency / 700) - std::log1p(lower / 700.); };
  const Value sums = project(b, magnitudes, bands, [&](double bin, double band) {
    const double place = mels((bin + static_cast<double>(first)) * hertz) / mels(upper) * (bands + 1.);
    return std::max(1 - std::fabs(place - band - 1), 0.);
  });
  return project(b, b.unary(UnaryOp::kLog, b.clamp(sums, {.min = 1e-12F})), terms, [&](double band, double term) {
    return std::sqrt(2. / bands) * std::cos(std::numbers::pi / bands * term * (band + 0.5));
  });
}

constexpr auto kOperators = std::to_array<Lowering>({
    {"AudioSpectrogram", spectrogram},
    {"Mfcc", mfcc},
});

}  // namespace

Family speech_operators() { return kOperators; }

}  // namespace tensorlane::tflite
