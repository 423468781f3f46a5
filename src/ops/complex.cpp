#include "ops/complex.h"

#include <cmath>

#include "base/error.h"

namespace tensorlane {
namespace {

template <class T, class Size>
void find_sizes(const Tensor& in, const Tensor& out, Size size_of_parts) {
  const T* parts = in.bytes.as<T>().data();
  const std::span sizes = out.bytes.as<T>();
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = static_cast<T>(size_of_parts(parts[2 * i], parts[2 * i + 1]));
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
  return b.opaque_one({b.reinterpret(x, {type.element, {x.count(), 2}})}, type, [](Tensors in, Tensors out) {
    if (in[0].dtype() == DType::kFloat32) {
      // Squares of floats cannot overflow a double.
      return find_sizes<float>(
          in[0], out[0], [](double real, double imaginary) { return std::sqrt(real * real + imaginary * imaginary); });
    }
    find_sizes<double>(in[0], out[0], [](double real, double imaginary) { return std::hypot(real, imaginary); });
  });
}

}  // namespace tensorlane
