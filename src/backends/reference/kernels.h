#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "graph/ops.h"

namespace tensorlane::reference {

struct KernelCall {
  std::span<const Tensor> inputs;
  std::span<const Tensor> outputs;
  Bounds bounds;

  const Tensor& input() const { return inputs.front(); }
  const Tensor& output() const { return outputs.front(); }
  // Whether to compute with doubles. Otherwise it is with 64-bit integers.
  bool is_real() const { return input().type.element.is_real(); }
  void finish(const Reals& values) const { write_reals(values, output(), bounds); }
  void finish(const Ints& values) const { write_integers(values, output(), bounds); }
};

// Copies bytes, and gives the end of the copy. For a few words, a loop is much quicker than a call.
inline std::byte* copy_run(const std::byte* from, size_t size, std::byte* to) {
  if (size > 32 || size % 4 != 0) return std::copy_n(from, size, to);
  for (size_t i = 0; i < size; i += 4) std::memcpy(to + i, from + i, 4);
  return to + size;
}

// Applies `function` to each pair of elements of the two inputs, which broadcast.
template <class T, class Function>
std::vector<T> combined(const std::vector<T>& a, const std::vector<T>& b, const KernelCall& call, Function function) {
  const Shape& shape = call.output().shape();
  StridedWalk in_a(shape, broadcast_strides(call.inputs[0].shape(), shape));
  StridedWalk in_b(shape, broadcast_strides(call.inputs[1].shape(), shape));
  std::vector<T> values(call.output().count());
  for (T& value : values) value = function(a[in_a.next()], b[in_b.next()]);
  return values;
}

template <class T>
T compare(BinaryOp op, T a, T b) {
  switch (op) {
    case BinaryOp::kEqual: return a == b;
    case BinaryOp::kGreater: return a > b;
    case BinaryOp::kGreaterEqual: return a >= b;
    case BinaryOp::kLess: return a < b;
    case BinaryOp::kLessEqual: return a <= b;
    default: return a != b;
  }
}

// elementwise.cpp
double apply(const Unary& unary, double x);
void compute(const Unary& unary, const KernelCall& call);
void compute(const Binary& binary, const KernelCall& call);
void compute(const Convert& convert, const KernelCall& call);

// approximations.cpp
void approximate(const Op& op, const KernelCall& call);
// The function from which TFLite makes a table, with its roundings to float32.
float tabulated(const Unary& unary, float x);
Ints approximate_resize(const Resize& resize, const Ints& values, const Shape& in, const Shape& out);
Ints approximate_product(const Reduce& reduce, const Ints& values, const KernelCall& call);

// weighted.cpp
void compute(const Conv2d& conv, const KernelCall& call);
void compute(const ConvTranspose2d& conv, const KernelCall& call);
void compute(const MatMul& matmul, const KernelCall& call);

// image.cpp
void compute(const Pool2d& pool, const KernelCall& call);
void compute(const Resize& resize, const KernelCall& call);

// reduction.cpp
void compute(const Softmax& softmax, const KernelCall& call);
void compute(const Reduce& reduce, const KernelCall& call);
void compute(const ArgExtreme& extreme, const KernelCall& call);
void compute(const TopK& top, const KernelCall& call);
void compute(const Cumsum& cumsum, const KernelCall& call);

// movement.cpp
void compute(const Reshape& reshape, const KernelCall& call);
void compute(const UpdateSlice& update, const KernelCall& call);
void move_elements(const Op& op, const KernelCall& call);

// indexing.cpp
void compute(const Select& select, const KernelCall& call);
void compute(const Gather& gather, const KernelCall& call);
void compute(const FlatIndex& index, const KernelCall& call);
void compute(const Scatter& scatter, const KernelCall& call);

// reference.cpp
void compute(const Scan& scan, const KernelCall& call);

inline void compute(const Opaque& opaque, const KernelCall& call) { opaque.kernel(call.inputs, call.outputs); }

}  // namespace tensorlane::reference
