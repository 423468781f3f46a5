// Fourier transforms, and the parts of complex numbers.

#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"
#include "numerics/fourier.h"
#include "ops/complex.h"
#include "ops/padding.h"
#include "ops/spectra.h"

namespace tensorlane::tflite {
namespace {

template <size_t kPart>
Value part(Builder& b, const Operator& op) {
  return split_complex(b, op.input(0))[kPart];
}

Value absolute(Builder& b, const Operator& op) { return complex_abs(b, op.input(0)); }

Value rfft_2d(Builder& b, const Operator& op) {
  const Ints lengths = op.ints(1, 2);
  for (const int64_t length : lengths) fourier_length(length, 1);
  const Value x = fit_axis(b, fit_axis(b, op.input(0).require_dtype(DType::kFloat32), -1, lengths[1]), -2, lengths[0]);
  const Value y = fft_of_columns(b, lengths[1] == 1 ? fit_axis(b, x, -1, 2) : real_fft(b, x, lengths[1], false));
  return b.reinterpret(y, {DType::kComplex64, joined(axes_between(y.shape(), 0, y.rank() - 1), {y.dim(-1) / 2})});
}

template <bool kInverse>
Value signal_rfft(Builder& b, const Operator& op) {
  const int64_t length = FlexOptions(op.custom_options()).integer("fft_length");
  fourier_length(length, 4);
  const Value x = op.input(0);
  if (kInverse ? x.dim(-1) != length + 2 : x.dim(-1) > length)
    invalid("a transform of ", length, " cannot take ", x.shape());
  const Value y = real_fft(b, kInverse ? x : fit_axis(b, x, -1, length), length, kInverse);
  return kInverse && is_float(y.dtype()) ? b.div(y, b.scalar(static_cast<double>(length))) : y;
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::COMPLEX_ABS, absolute},
    {Code::IMAG, part<1>},
    {Code::REAL, part<0>},
    {Code::RFFT2D, rfft_2d},
    {"SignalIrfft", signal_rfft<true>},
    {"SignalRfft", signal_rfft<false>},
});

}  // namespace

Family spectral_operators() { return kOperators; }

}  // namespace tensorlane::tflite
