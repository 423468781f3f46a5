#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/budget.h"
#include "formats/onnx/lowering.h"
#include "numerics/any_fourier.h"

namespace tensorlane::onnx {
namespace {

// The kernel that transforms the frames of signals of [count, samples, 1 or 2] into [count, frames, bins, 1 or 2]. A
// frame is filled up with zeros, and multiplied by the second input if there is one.
struct Transform {
  // An inverse transform is the conjugate of the conjugate's.
  double sign() const { return inverse ? -1 : 1; }

  // Fills one lane of a frame from what is left of its signal.
  void read_frame(std::span<const double> signal, const Reals& window, std::span<Doubles> frame, size_t lane) const {
    const double scale = inverse ? 1 / static_cast<double>(length) : 1;
    for (size_t i = 0; i < length; ++i) {
      // A real result means that the input is the lower half of a symmetric spectrum.
      const bool mirrors = gives_reals && 2 * i > length;
      const size_t at = (mirrors ? length - i : i) * parts;
      if (at >= signal.size()) continue;
      const double weight = window.empty() ? scale : window[i];
      frame[2 * i][lane] = signal[at] * weight;
      if (parts == 2) frame[2 * i + 1][lane] = signal[at + 1] * weight * (mirrors ? -sign() : sign());
    }
  }

  void operator()(Tensors in, Tensors out) const {
    const Reals signals = read_reals(in[0]);
    const Reals window = in.size() > 1 ? read_reals(in[1]) : Reals();
    const size_t size = in[0].shape()[1] * parts;
    const size_t frames = out[0].shape()[1];
    const size_t bins = out[0].shape()[2];
    const size_t rows = out[0].shape()[0] * frames;
    Reals results;
    results.reserve(out[0].count());
    AnyFourier fourier(length);
    for (size_t first = 0; first < rows; first += 2) {
      const std::span<Doubles> frame = fourier.cleared_input();
      const size_t lanes = std::min<size_t>(rows - first, 2);
      for (size_t row = first; row < first + lanes; ++row) {
        const auto signal = std::span(signals).subspan(row / frames * size, size);
        read_frame(signal.subspan(row % frames * step * parts), window, frame, row - first);
      }
      const std::span<const Doubles> spectrum = fourier.transform();
      for (size_t i = 0; i < lanes * bins; ++i) {
        const size_t at = 2 * (i % bins);
        results.push_back(spectrum[at][i / bins]);
        // A real signal's lowest and highest frequencies are real. Rounding errors there would flip their phases.
        const bool is_real = parts == 1 && at % length == 0;
        if (!gives_reals) results.push_back(is_real ? 0 : sign() * spectrum[at + 1][i / bins]);
      }
    }
    write_reals(results, out[0]);
  }

  size_t length;
  size_t step;
  size_t parts;
  bool inverse;
  bool gives_reals;
};

Value transform(Builder& b, const Values& operands, int64_t length, int64_t step, int64_t frames, bool inverse,
                bool is_onesided) {
  const Value x = operands[0];
  const auto [count, samples, parts] = x.dims<3>();
  if (!is_float(x.dtype())) malformed("expected floats, found ", x.type());
  if (parts != 1 && parts != 2) invalid("the last axis must have 1 or 2 numbers, not ", parts);
  if (is_onesided && parts != (inverse ? 2 : 1)) invalid("a onesided transform cannot take ", x.shape());
  if (length < 1 || length > AnyFourier::kLongest) invalid("a transform cannot have the length ", length);
  const Shape shape{count, frames, is_onesided && !inverse ? length / 2 + 1 : length, is_onesided && inverse ? 1 : 2};
  return b.opaque_one(operands, {x.element(), shape},
                      Transform{static_cast<size_t>(length), static_cast<size_t>(step), static_cast<size_t>(parts),
                                inverse, shape[3] == 1});
}

Value dft(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const size_t axis =
      resolve_axis(op.has_input(2) ? op.integer(2) : op.get_int("axis", op.opset() < 20 ? 1 : -2), x.rank());
  if (axis + 1 == x.rank()) invalid("the last axis of ", x.shape(), " cannot be transformed");
  const bool inverse = op.get_flag("inverse");
  const bool is_onesided = op.get_flag("onesided");
  Shape shape = x.shape();
  const auto [outer, size, inner] = AxisSplit(axes_between(shape, 0, x.rank() - 1), axis);
  const int64_t length = op.has_input(1) ? op.integer(1) : inverse && is_onesided ? 2 * (size - 1) : size;
  const Ints swap{0, 2, 1, 3};
  const Value rows = b.transpose(b.reshape(x, {outer, size, inner, shape.back()}), swap);
  const Value y =
      transform(b, {b.reshape(rows, {outer * inner, size, shape.back()})}, length, 0, 1, inverse, is_onesided);
  shape[axis] = y.dim(2);
  shape.back() = y.dim(3);
  return b.reshape(b.transpose(b.reshape(y, {outer, inner, y.dim(2), y.dim(3)}), swap), shape);
}

Value stft(Builder& b, const Operator& op) {
  // PyTorch's exporter leaves out the last axis of a real signal.
  Values operands{op.input(0).rank() == 2 ? b.expand_dims(op.input(0), 2) : op.input(0)};
  const int64_t samples = operands[0].dim(1);
  const int64_t step = op.integer(1);
  const int64_t length = op.has_input(3) ? op.integer(3) : op.has_input(2) ? op.input(2).count() : samples;
  if (op.has_input(2)) operands.push_back(op.input(2).require_shape({length}).require_dtype(operands[0].dtype()));
  if (step < 1 || length < 1 || length > samples)
    invalid("cannot take frames of ", length, " from ", samples, " samples, in steps of ", step);
  return transform(b, operands, length, step, (samples - length) / step + 1, false, op.get_flag("onesided", true));
}

// Gives mean - first * cos(t) + second * cos(2t), where t goes once around.
Value cosine_window(Builder& b, const Operator& op, double mean, double first, double second) {
  const TensorType type{op.get_dtype("output_datatype", DType::kFloat32), {op.integer(0)}};
  charge_work(32 * static_cast<double>(type.count()));
  Reals values(type.count());
  const auto period = static_cast<double>(type.shape[0] - (op.get_flag("periodic", true) ? 0 : 1));
  for (size_t i = 0; i < values.size(); ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / period;
    values[i] = mean - first * std::cos(angle) + second * std::cos(2 * angle);
  }
  return b.constant(Tensor::of_reals(type, values));
}

Value hamming_window(Builder& b, const Operator& op) {
  if (op.opset() < 29) return cosine_window(b, op, 25. / 46, 21. / 46, 0);
  return cosine_window(b, op, op.get_float("alpha", 0.54F), op.get_float("beta", 0.46F), 0);
}

Value mel_weight_matrix(Builder& b, const Operator& op) {
  const int64_t bands = op.integer(0);
  const int64_t length = op.integer(1);
  const TensorType type{op.get_dtype("output_datatype", DType::kFloat32), {length / 2 + 1, bands}};
  charge_work(8 * static_cast<double>(type.count()));
  const auto rate = static_cast<double>(op.integer(2));
  const double low = std::log1p(op.real(3) / 700);
  const double high = std::log1p(op.real(4) / 700);
  // The edges are evenly spaced in mels. The standard's last edge is one step short of the upper frequency.
  const auto edge = [&](int64_t i) {
    const double hertz = 700 * std::expm1(low + (high - low) * static_cast<double>(i) / static_cast<double>(bands + 2));
    const double bin = std::floor((static_cast<double>(length) + 1) * hertz / rate);
    if (std::isnan(bin) || bin < 0 || bin >= static_cast<double>(type.shape[0]))
      invalid(hertz, " Hz is outside the spectrum");
    return static_cast<int64_t>(bin);
  };
  Reals weights(type.count());
  for (int64_t band = 0; band < bands && !weights.empty(); ++band) {
    const int64_t peak = edge(band + 1);
    weights[peak * bands + band] = 1;
    for (const int64_t foot : {edge(band), edge(band + 2)}) {
      for (int64_t bin = std::min(foot, peak) + 1; bin < std::max(foot, peak); ++bin)
        weights[bin * bands + band] = static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
    }
  }
  return b.constant(Tensor::of_reals(type, weights));
}

constexpr Lowering kOperators[] = {
    {"BlackmanWindow", +[](Builder& b, const Operator& op) { return cosine_window(b, op, 0.42, 0.5, 0.08); }},
    {"DFT", dft},
    {"HammingWindow", hamming_window},
    {"HannWindow", +[](Builder& b, const Operator& op) { return cosine_window(b, op, 0.5, 0.5, 0); }},
    {"MelWeightMatrix", mel_weight_matrix, Lowering::kAsStored},
    {"STFT", stft},
};

}  // namespace

Family signal_operators() { return kOperators; }

}  // namespace tensorlane::onnx
