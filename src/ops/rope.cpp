#include "ops/rope.h"

#include "base/error.h"

namespace tensorlane {

// A pair (p, q) becomes (p, q) * cos + (q, p) * (-sin, sin).
Value rope(Builder& b, Value x, Value cosines, Value sines, Pairing pairing) {
  const int64_t width = x.dim(-1);
  if (width % 2 != 0 || sines.dim(-1) != width || cosines.dim(-1) != width)
    invalid("the tables ", sines.shape(), " and ", cosines.shape(), " cannot turn the pairs of ", x.shape());
  if (x.count() == 0) return x;
  const Shape pairs{-1, 2, pairing == Pairing::kInterleaved ? 1 : width / 2};
  const Value swapped = b.reshape(b.reverse(b.reshape(x, pairs), 1), x.shape());
  const Value signs = b.constant(Tensor::of_reals({sines.element(), {2, 1}}, Reals{-1, 1}));
  const Value signed_sines = b.reshape(b.mul(b.reshape(sines, pairs), signs), sines.shape());
  return b.add(b.mul(x, cosines), b.mul(swapped, signed_sines)).require_shape(x.shape());
}

}  // namespace tensorlane
