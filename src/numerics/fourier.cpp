#include "numerics/fourier.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/budget.h"
#include "base/error.h"

namespace tensorlane {

size_t fourier_length(int64_t length, int64_t least) {
  if (length < least || !std::has_single_bit(static_cast<uint64_t>(length))) {
    invalid("the length of the transform is ", length, ", not a power of two from ", least, " up");
  }
  return element_count({&length, 1});
}

template <class T>
Fourier<T>::Fourier(size_t count, bool inverse, int width) : count_(count), inverse_(inverse), width_(width) {
  charge_work(32 * static_cast<double>(count));
  const auto share = [&](size_t i) { return static_cast<double>(i) / static_cast<double>(count); };
  for (size_t i = 0; i < count; ++i) twiddles_.push_back(twiddle_at(2 * std::numbers::pi * share(i)));
  for (size_t i = 0; i <= count / 2; ++i) half_twiddles_.push_back(twiddle_at(std::numbers::pi * (share(i) + 0.5)));
}

template <class T>
T Fourier<T>::wrap(T x) const {
  if constexpr (std::is_integral_v<T>) return x << (64 - width_) >> (64 - width_);
  return x;
}

template <class T>
T Fourier<T>::round(T product) const {
  if constexpr (std::is_integral_v<T>) return wrap((product + (T{1} << (width_ - 2))) >> (width_ - 1));
  return product;
}

template <class T>
auto Fourier<T>::load(const T* at, int divisor) const -> Complex {
  T factor = T{} + 1;
  if constexpr (std::is_integral_v<T>) factor = ((T{1} << (width_ - 1)) - 1) / divisor;
  return {round(at[0] * factor), round(at[1] * factor)};
}

template <class T>
void Fourier<T>::store(T* at, T real, T imaginary) const {
  at[0] = wrap(real);
  at[1] = wrap(imaginary);
}

template <class T>
auto Fourier<T>::rotate(Complex x, Complex twiddle) const -> Complex {
  return {round(x.real * twiddle.real - x.imaginary * twiddle.imaginary),
          round(x.real * twiddle.imaginary + x.imaginary * twiddle.real)};
}

template <class T>
auto Fourier<T>::twiddle_at(double angle) const -> Complex {
  const auto stored = [&](double x) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(std::floor(0.5 + (std::ldexp(1, width_ - 1) - 1) * x));
    } else {
      return T{x, x};
    }
  };
  return {stored(std::cos(angle)), stored(std::sin(inverse_ ? angle : -angle))};
}

// Decimates in time by four for as long as it can, and then by two.
template <class T>
void Fourier<T>::split(const T* in, size_t stride, size_t step, size_t count, T* out) const {
  if (count == 1) return store(out, in[0], in[1]);
  const int radix = count == 2 ? 2 : 4;
  const size_t part = count / radix;
  for (int i = 0; i < radix; ++i) {
    const T* from = in + 2 * i * step * stride;
    part == 1 ? store(out + 2 * i, from[0], from[1]) : split(from, stride, step * radix, part, out + 2 * i * part);
  }
  for (size_t k = 0; k < part; ++k) {
    const auto at = [&](size_t i) { return out + 2 * (k + i * part); };
    const auto rotated = [&](size_t i) { return rotate(load(at(i), radix), twiddles_[i * k * step]); };
    const Complex a = load(at(0), radix);
    const Complex b = rotated(1);
    if (radix == 2) {
      store(at(0), a.real + b.real, a.imaginary + b.imaginary);
      store(at(1), a.real - b.real, a.imaginary - b.imaginary);
      continue;
    }
    const Complex c = rotated(2);
    const Complex d = rotated(3);
    const Complex even{a.real + c.real, a.imaginary + c.imaginary};
    const Complex odd{b.real + d.real, b.imaginary + d.imaginary};
    const Complex rest{a.real - c.real, a.imaginary - c.imaginary};
    const Complex cross{b.imaginary - d.imaginary, d.real - b.real};
    store(at(0), even.real + odd.real, even.imaginary + odd.imaginary);
    store(at(2), even.real - odd.real, even.imaginary - odd.imaginary);
    store(at(inverse_ ? 3 : 1), rest.real + cross.real, rest.imaginary + cross.imaginary);
    store(at(inverse_ ? 1 : 3), rest.real - cross.real, rest.imaginary - cross.imaginary);
  }
}

// Converts between the transform of real numbers and the transform of their pairs as complex numbers, for every
// frequency but the lowest.
template <class T>
void Fourier<T>::untangle(const T* in, T* out) const {
  const auto halve = [&](T x) {
    if constexpr (std::is_integral_v<T>) return inverse_ ? x : x >> 1;
    return inverse_ ? x : x / 2;
  };
  for (size_t k = 1; k <= count_ / 2; ++k) {
    const Complex low = load(in + 2 * k, 2);
    const std::array<T, 2> mirrored{in[2 * (count_ - k)], wrap(-in[2 * (count_ - k) + 1])};
    const Complex high = load(mirrored.data(), 2);
    const Complex even{wrap(low.real + high.real), wrap(low.imaginary + high.imaginary)};
    const Complex odd = rotate({wrap(low.real - high.real), wrap(low.imaginary - high.imaginary)}, half_twiddles_[k]);
    store(out + 2 * k, halve(even.real + odd.real), halve(even.imaginary + odd.imaginary));
    store(out + 2 * (count_ - k), halve(even.real - odd.real), halve(odd.imaginary - even.imaginary));
  }
}

template <class T>
void Fourier<T>::of_reals(const T* in, T* out) const {
  std::vector<T> pairs(2 * count_);
  if (inverse_) {
    store(pairs.data(), in[0] + in[2 * count_], in[0] - in[2 * count_]);
    const Complex lowest = load(pairs.data(), 2);
    store(pairs.data(), lowest.real, lowest.imaginary);
    untangle(in, pairs.data());
    return of_complex(pairs.data(), 1, out);
  }
  of_complex(in, 1, pairs.data());
  const Complex lowest = load(pairs.data(), 2);
  store(out, lowest.real + lowest.imaginary, T{});
  store(out + 2 * count_, lowest.real - lowest.imaginary, T{});
  untangle(pairs.data(), out);
}

template class Fourier<Doubles>;
template class Fourier<int64_t>;

}  // namespace tensorlane
