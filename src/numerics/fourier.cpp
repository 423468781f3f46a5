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
  // These are the numbers in base four, with their digits reversed.
  const size_t shortest = std::countr_zero(count) % 2 == 0 ? 4 : 2;
  starts_.resize(count / shortest);
  for (size_t i = 1; i < starts_.size(); ++i) starts_[i] = starts_[i / 4] / 4 + i % 4 * (starts_.size() / 4);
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

template <class T>
[[gnu::always_inline]] inline void Fourier<T>::join_two(Complex a, Complex b, T* out) const {
  store(out, a.real + b.real, a.imaginary + b.imaginary);
  store(out + 2, a.real - b.real, a.imaginary - b.imaginary);
}

// The four results are `part` complex numbers apart.
template <class T>
[[gnu::always_inline]] inline void Fourier<T>::join_four(Complex a, Complex b, Complex c, Complex d, T* out,
                                                         size_t part) const {
  const Complex even{a.real + c.real, a.imaginary + c.imaginary};
  const Complex odd{b.real + d.real, b.imaginary + d.imaginary};
  const Complex rest{a.real - c.real, a.imaginary - c.imaginary};
  const Complex cross{b.imaginary - d.imaginary, d.real - b.real};
  store(out, even.real + odd.real, even.imaginary + odd.imaginary);
  store(out + 4 * part, even.real - odd.real, even.imaginary - odd.imaginary);
  store(out + (inverse_ ? 6 : 2) * part, rest.real + cross.real, rest.imaginary + cross.imaginary);
  store(out + (inverse_ ? 2 : 6) * part, rest.real - cross.real, rest.imaginary - cross.imaginary);
}

// Decimates in time by four. The shortest transforms have two numbers or four.
template <class T>
void Fourier<T>::of_complex(const T* in, T* __restrict out) const {
  if (count_ == 1) return store(out, in[0], in[1]);
  const size_t groups = starts_.size();
  const size_t shortest = count_ / groups;
  for (size_t group = 0; group < groups; ++group) {
    const T* const from = in + 2 * starts_[group];
    // The first twiddle is 1, which fixed point cannot quite hold.
    const auto input = [&](size_t i, int radix) {
      const Complex x = load(from + 2 * i * groups, radix);
      return std::is_integral_v<T> && i > 0 ? rotate(x, twiddles_[0]) : x;
    };
    if (shortest == 2) {
      join_two(input(0, 2), input(1, 2), out + 4 * group);
    } else {
      join_four(input(0, 4), input(1, 4), input(2, 4), input(3, 4), out + 8 * group, 1);
    }
  }
  for (size_t part = shortest; part < count_; part *= 4) {
    const size_t step = count_ / 4 / part;
    for (T* block = out; block != out + 2 * count_; block += 8 * part) {
      for (size_t k = 0; k < part; ++k) {
        T* const at = block + 2 * k;
        const auto rotated = [&](size_t i) { return rotate(load(at + 2 * i * part, 4), twiddles_[i * k * step]); };
        join_four(load(at, 4), rotated(1), rotated(2), rotated(3), at, part);
      }
    }
  }
}

// Converts between the transform of real numbers and the transform of their pairs as complex numbers, for every
// frequency but the lowest. `in` may be `out`.
template <class T>
void Fourier<T>::untangle(const T* in, T* out) const {
  const auto halve = [bits = inverse_ ? 0 : 1](T x) {
    if constexpr (std::is_integral_v<T>) {
      return x >> bits;
    } else {
      return x * (1 - bits / 2.);
    }
  };
  const size_t count = count_;
  const Complex* const twiddles = half_twiddles_.data();
  for (size_t k = 1; k <= count / 2; ++k) {
    const Complex low = load(in + 2 * k, 2);
    const std::array<T, 2> mirrored{in[2 * (count - k)], wrap(-in[2 * (count - k) + 1])};
    const Complex high = load(mirrored.data(), 2);
    const Complex even{wrap(low.real + high.real), wrap(low.imaginary + high.imaginary)};
    const Complex odd = rotate({wrap(low.real - high.real), wrap(low.imaginary - high.imaginary)}, twiddles[k]);
    store(out + 2 * k, halve(even.real + odd.real), halve(even.imaginary + odd.imaginary));
    store(out + 2 * (count - k), halve(even.real - odd.real), halve(odd.imaginary - even.imaginary));
  }
}

template <class T>
void Fourier<T>::of_reals(const T* in, T* out) const {
  if (inverse_) {
    std::vector<T> pairs(2 * count_);
    store(pairs.data(), in[0] + in[2 * count_], in[0] - in[2 * count_]);
    const Complex lowest = load(pairs.data(), 2);
    store(pairs.data(), lowest.real, lowest.imaginary);
    untangle(in, pairs.data());
    return of_complex(pairs.data(), out);
  }
  of_complex(in, out);
  const Complex lowest = load(out, 2);
  store(out, lowest.real + lowest.imaginary, T{});
  store(out + 2 * count_, lowest.real - lowest.imaginary, T{});
  untangle(out, out);
}

template class Fourier<Doubles>;
template class Fourier<int64_t>;

// Two rows go into the two lanes, two elements at a time. The lengths are even.
void transform_rows(const Fourier<Doubles>& fourier, std::span<const float> in, size_t in_size, std::span<float> out,
                    size_t out_size) {
  std::vector<Doubles> buffer(in_size + out_size);
  Doubles* const pair = buffer.data();
  Doubles* const results = pair + in_size;
  const size_t count = out.size() / out_size;
  for (size_t row = 0; row < count; row += 2) {
    const size_t next = row + 1 < count ? 1 : 0;
    const float* const from = &in[row * in_size];
    float* const to = &out[row * out_size];
    for (size_t i = 0; i < in_size; i += 2) {
      const Doubles first = load_as_doubles(from + i);
      const Doubles second = load_as_doubles(from + next * in_size + i);
      pair[i] = __builtin_shufflevector(first, second, 0, 2);
      pair[i + 1] = __builtin_shufflevector(first, second, 1, 3);
    }
    fourier.of_reals(pair, results);
    for (size_t i = 0; i < out_size; i += 2) {
      store_as_floats(to + i, __builtin_shufflevector(results[i], results[i + 1], 0, 2));
      store_as_floats(to + next * out_size + i, __builtin_shufflevector(results[i], results[i + 1], 1, 3));
    }
  }
}

}  // namespace tensorlane
