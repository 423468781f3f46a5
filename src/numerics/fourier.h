// Fourier transforms whose length is a power of two.
#pragma once

#include <span>
#include <vector>

#include "graph/shape.h"

namespace tensorlane {

// Two transforms are done at once, one in each lane.
using Doubles = double __attribute__((vector_size(16)));

// `T` is Doubles, or int64_t for fixed-point numbers of `width` bits. Fixed-point results are divided by the length so
// as not to overflow, and are rounded at the same places as in KISS FFT, on which TFLite Micro's audio models were
// trained. A complex number is two values of `T`. An inverse transform of doubles is not normalized.
template <class T>
class Fourier {
 public:
  // Transforms `count` complex numbers, or twice as many real ones.
  Fourier(size_t count, bool inverse, int width = 0);

  // `stride` is in complex numbers.
  void of_complex(const T* in, size_t stride, T* out) const { split(in, stride, 1, count_, out); }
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
  void split(const T* in, size_t stride, size_t step, size_t count, T* out) const;
  void untangle(const T* in, T* out) const;

  size_t count_;
  bool inverse_;
  int width_;
  std::vector<Complex> twiddles_;
  std::vector<Complex> half_twiddles_;
};

// Throws unless `length` is a power of two, and at least `least`.
size_t fourier_length(int64_t length, int64_t least);

}  // namespace tensorlane
