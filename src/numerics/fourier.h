// Fourier transforms whose length is a power of two.
#pragma once

#include <span>
#include <vector>

#include "graph/shape.h"
#include "numerics/lanes.h"

namespace tensorlane {

// `T` is Doubles, for two transforms at once, or int64_t for fixed-point numbers of `width` bits. Fixed-point results
// are divided by the length so as not to overflow, and are rounded at the same places as in KISS FFT, on which TFLite
// Micro's audio models were trained. A complex number is two values of `T`. An inverse transform of doubles is not
// normalized.
template <class T>
class Fourier {
 public:
  // Transforms `count` complex numbers, or twice as many real ones.
  Fourier(size_t count, bool inverse, int width = 0);

  // In both of these, `in` and `out` must not overlap.
  void of_complex(const T* in, T* __restrict out) const;
  // Transforms 2 * count real numbers into count + 1 complex ones, or the reverse if the object is an inverse.
  void of_reals(const T* in, T* out) const;

 private:
  struct Complex {
    T real, imaginary;
  };

  T wrap(T x) const;
  T round(T product) const;
  Complex load(const T* at, int divisor) const;
  void store(T* at, T real, T imaginary) const;
  Complex rotate(Complex x, Complex twiddle) const;
  Complex twiddle_at(double angle) const;
  void join_two(Complex a, Complex b, T* out) const;
  void join_four(Complex a, Complex b, Complex c, Complex d, T* out, size_t part) const;
  void untangle(const T* in, T* out) const;

  size_t count_;
  bool inverse_;
  int width_;
  // Where each of the shortest transforms has its first input.
  std::vector<uint32_t> starts_;
  std::vector<Complex> twiddles_;
  std::vector<Complex> half_twiddles_;
};

// Applies `of_reals` to each row of floats. `in_size` and `out_size` are the lengths of the rows.
void transform_rows(const Fourier<Doubles>& fourier, std::span<const float> in, size_t in_size, std::span<float> out,
                    size_t out_size);

// Throws unless `length` is a power of two, and at least `least`.
size_t fourier_length(int64_t length, int64_t least);

}  // namespace tensorlane
