#include "ops/spectra.h"

#include "numerics/fourier.h"

namespace tensorlane {
namespace {

Ints transform_rows(const Fourier<int64_t>& fourier, const Ints& rows, const Tensor& out) {
  Ints results(out.count());
  const size_t count = results.size() / out.shape().back();
  for (size_t row = 0; row < count; ++row) {
    fourier.of_reals(&rows[row * (rows.size() / count)], &results[row * (results.size() / count)]);
  }
  return results;
}

}  // namespace

Value real_fft(Builder& b, Value x, int64_t length, bool inverse) {
  const TensorType type{x.dtype(), joined(axes_between(x.shape(), 0, x.rank() - 1), {inverse ? length : length + 2})};
  if (type.byte_size() == 0) return b.zeros(type);
  const size_t half = length / 2;
  if (x.dtype() == DType::kFloat32) {
    const auto kernel = [fourier = Fourier<Doubles>(half, inverse)](Tensors in, Tensors out) {
      transform_rows(fourier, in[0].bytes.as<float>(), in[0].shape().back(), out[0].bytes.as<float>(),
                     out[0].shape().back());
    };
    return b.emit(Opaque{.kernel = kernel, .is_vectorized = true}, {x}, {type})[0];
  }
  if (x.dtype() != DType::kInt16) x.require_dtype(DType::kInt32);
  const Fourier<int64_t> fourier(half, inverse, x.dtype() == DType::kInt16 ? 16 : 32);
  return b.opaque_one({x}, type, [fourier](Tensors in, Tensors out) {
    write_integers(transform_rows(fourier, read_integers(in[0]), out[0]), out[0]);
  });
}

Value fft_of_columns(Builder& b, Value x) {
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
        fourier.of_complex(column.data(), results.data());
        for (size_t i = 0; i < column.size(); ++i) out[0].bytes.as<float>()[at(i)] = static_cast<float>(results[i][0]);
      }
    }
  });
}

}  // namespace tensorlane
