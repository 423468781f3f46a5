// Fourier transforms, and the parts of complex numbers.
#include <cmath>

#include "formats/tflite/flex_options.h"
#include "formats/tflite/lowering.h"
#include "numerics/fourier.h"
#include "ops/composites.h"

namespace tensorlane::tflite {
namespace {

template <size_t kPart>
Value part(Builder& b, const Operator& op) {
  return split_complex(b, op.input(0))[kPart];
}

template <class T, class Size>
void find_sizes(const Tensor& in, const Tensor& out, Size size_of_parts) {
  const T* parts = in.bytes.as<T>().data();
  const std::span sizes = out.bytes.as<T>();
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = static_cast<T>(size_of_parts(parts[2 * i], parts[2 * i + 1]));
}

Value complex_abs(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const TensorType type = split_complex(b, x)[0].type();
  return b.opaque_one({b.reinterpret(x, {type.element, {x.count(), 2}})}, type, [](Tensors in, Tensors out) {
    if (in[0].dtype() == DType::kFloat32) {
      // Squares of floats cannot overflow a double.
      return find_sizes<float>(
          in[0], out[0], [](double real, double imaginary) { return std::sqrt(real * real + imaginary * imaginary); });
    }
    find_sizes<double>(in[0], out[0], [](double real, double imaginary) { return std::hypot(real, imaginary); });
  });
}

// Cuts an axis to a length, or fills it up with zeros.
Value fit(Builder& b, Value x, int64_t axis, int64_t length) {
  Pad padding{Ints(x.rank()), Ints(x.rank())};
  padding.after[resolve_axis(axis, x.rank())] = std::max<int64_t>(length - x.dim(axis), 0);
  return b.slice_axis(b.pad(x, padding), axis, 0, length);
}

void transform_rows(const Fourier<Doubles>& fourier, const Tensor& in, const Tensor& out) {
  std::vector<Doubles> pair(in.shape().back());
  std::vector<Doubles> results(out.shape().back());
  const size_t count = out.count() / results.size();
  for (size_t row = 0; row < count; row += 2) {
    const size_t next = row + 1 < count ? 1 : 0;
    const float* from = &in.bytes.as<float>()[row * pair.size()];
    float* to = &out.bytes.as<float>()[row * results.size()];
    for (size_t i = 0; i < pair.size(); ++i) pair[i] = Doubles{from[i], from[next * pair.size() + i]};
    fourier.of_reals(pair.data(), results.data());
    for (size_t i = 0; i < results.size(); ++i) {
      to[i] = static_cast<float>(results[i][0]);
      to[next * results.size() + i] = static_cast<float>(results[i][1]);
    }
  }
}

Ints transform_rows(const Fourier<int64_t>& fourier, const Ints& rows, const Tensor& out) {
  Ints results(out.count());
  const size_t count = results.size() / out.shape().back();
  for (size_t row = 0; row < count; ++row) {
    fourier.of_reals(&rows[row * (rows.size() / count)], &results[row * (results.size() / count)]);
  }
  return results;
}

// Along the last axis, between `length` real numbers and the parts of length / 2 + 1 complex ones.
Value real_transform(Builder& b, Value x, int64_t length, bool inverse) {
  const TensorType type{x.dtype(), joined(axes_between(x.shape(), 0, x.rank() - 1), {inverse ? length : length + 2})};
  if (type.byte_size() == 0) return b.zeros(type);
  const size_t half = length / 2;
  if (x.dtype() == DType::kFloat32) {
    return b.opaque_one({x}, type, [fourier = Fourier<Doubles>(half, inverse)](Tensors in, Tensors out) {
      transform_rows(fourier, in[0], out[0]);
    });
  }
  if (x.dtype() != DType::kInt16) x.require_dtype(DType::kInt32);
  const Fourier<int64_t> fourier(half, inverse, x.dtype() == DType::kInt16 ? 16 : 32);
  return b.opaque_one({x}, type, [fourier](Tensors in, Tensors out) {
    write_integers(transform_rows(fourier, read_integers(in[0]), out[0]), out[0]);
  });
}

// Transforms the columns of matrices whose rows hold the parts of complex numbers.
Value transform_columns(Builder& b, Value x) {
  const size_t height = x.dim(-2);
  const size_t width = x.dim(-1);
  if (height == 1 || x.count() == 0) return x;
  return b.opaque_one({x}, x.type(), [=, fourier = Fourier<Doubles>(height, false)](Tensors in, Tensors out) {
    std::vector<Doubles> column(2 * height);
    std::vector<Doubles> results(column.size());
    for (size_t matrix = 0; matrix < in[0].count(); matrix += height * width) {
      for (size_t top = matrix; top < matrix + width; top += 2) {
        const auto at = [&](size_t i) { return top + i / 2 * width + i % 2; };
        for (size_t i = 0; i < column.size(); ++i) column[i][0] = in[0].bytes.as<float>()[at(i)];
        fourier.of_complex(column.data(), 1, results.data());
        for (size_t i = 0; i < column.size(); ++i) out[0].bytes.as<float>()[at(i)] = static_cast<float>(results[i][0]);
      }
    }
  });
}

Value rfft_2d(Builder& b, const Operator& op) {
  const Ints lengths = op.ints(1, 2);
  for (const int64_t length : lengths) fourier_length(length, 1);
  const Value x = fit(b, fit(b, op.input(0).require_dtype(DType::kFloat32), -1, lengths[1]), -2, lengths[0]);
  const Value y = transform_columns(b, lengths[1] == 1 ? fit(b, x, -1, 2) : real_transform(b, x, lengths[1], false));
  return b.reinterpret(y, {DType::kComplex64, joined(axes_between(y.shape(), 0, y.rank() - 1), {y.dim(-1) / 2})});
}

template <bool kInverse>
Value signal_rfft(Builder& b, const Operator& op) {
  const int64_t length = FlexOptions(op.custom_options()).integer("fft_length");
  fourier_length(length, 4);
  const Value x = op.input(0);
  if (kInverse ? x.dim(-1) != length + 2 : x.dim(-1) > length)
    invalid("a transform of ", length, " cannot take ", x.shape());
  const Value y = real_transform(b, kInverse ? x : fit(b, x, -1, length), length, kInverse);
  return kInverse && is_float(y.dtype()) ? b.div(y, b.scalar(static_cast<double>(length))) : y;
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::COMPLEX_ABS, complex_abs},
    {Code::IMAG, part<1>},
    {Code::REAL, part<0>},
    {Code::RFFT2D, rfft_2d},
    {"SignalIrfft", signal_rfft<true>},
    {"SignalRfft", signal_rfft<false>},
});

}  // namespace

Family spectral_operators() { return kOperators; }

}  // namespace tensorlane::tflite
