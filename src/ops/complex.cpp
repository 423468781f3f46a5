#include "ops/complex.h"

#include <cmath>

#include "base/error.h"
#include "numerics/lanes.h"

namespace tensorlane {
namespace {

void find_float_sizes(Tensors in, Tensors out) {
  const float* parts = in[0].bytes.as<float>().data();
  const std::span sizes = out[0].bytes.as<float>();
  for (size_t i = 0; i < sizes.size();) {
    if (i + 4 <= sizes.size()) {
      const auto first = load_lanes<Floats>(parts + 2 * i);
      const auto second = load_lanes<Floats>(parts + 2 * i + 4);
      const Floats real = __builtin_shufflevector(first, second, 0, 2, 4, 6);
      const Floats imaginary = __builtin_shufflevector(first, second, 1, 3, 5, 7);
      const Floats squares = real * real + imaginary * imaginary;
      if (all_lanes(((squares > 0x1p-100F) & (squares < INFINITY)) | ((real == 0) & (imaginary == 0)))) {
        store_lanes(&sizes[i], square_roots(squares));
        i += 4;
        continue;
      }
    }
    // Squares that are out of a float's range fit in a double.
    const double real = parts[2 * i];
    const double imaginary = parts[2 * i + 1];
    sizes[i++] = static_cast<float>(std::sqrt(real * real + imaginary * imaginary));
  }
}

void find_double_sizes(Tensors in, Tensors out) {
  const double* parts = in[0].bytes.as<double>().data();
  const std::span sizes = out[0].bytes.as<double>();
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::hypot(parts[2 * i], parts[2 * i + 1]);
}

}  // namespace

std::array<Value, 2> split_complex(Builder& b, Value x) {
  if (!is_complex(x.dtype())) malformed("expected complex numbers, found ", x.type());
  const Value pairs =
      b.reinterpret(x, {x.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64, {x.count(), 2}});
  return {b.reshape(b.slice_axis(pairs, 1, 0, 1), x.shape()), b.reshape(b.slice_axis(pairs, 1, 1, 1), x.shape())};
}

Value join_complex(Builder& b, Value real, Value imaginary) {
  const Value pairs = b.concat({b.reshape(real, {real.count(), 1}), b.reshape(imaginary, {real.count(), 1})}, 1);
  return b.reinterpret(pairs, {real.dtype() == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128, real.shape()});
}

Value complex_abs(Builder& b, Value x) {
  const TensorType type = split_complex(b, x)[0].type();
  const bool is_float32 = type.dtype() == DType::kFloat32;
  const Opaque opaque{.kernel = is_float32 ? find_float_sizes : find_double_sizes, .is_vectorized = is_float32};
  return b.emit(opaque, {b.reinterpret(x, {type.element, {x.count(), 2}})}, {type})[0];
}

}  // namespace tensorlane
