#include "ops/pairs.h"

#include <utility>

#include "base/error.h"
#include "graph/shape_rules.h"

namespace tensorlane {

Value opaque_pair(Builder& b, Value x, Value y, decltype(Opaque::kernel) kernel) {
  const Shape shape = broadcast_shape(x.shape(), y.require_dtype(x.dtype()).shape());
  return b.opaque_one({b.broadcast(x, shape), b.broadcast(y, shape)}, {x.element(), shape}, std::move(kernel));
}

Value each_integer_pair(Builder& b, Value x, Value y, int64_t (*combine)(int64_t x, int64_t y, DType dtype)) {
  if (!is_integer(x.dtype())) malformed("expected integers, found ", x.type());
  return opaque_pair(b, x, y, [combine](Tensors in, Tensors out) {
    Ints values = read_integers(in[0]);
    const Ints others = read_integers(in[1]);
    for (size_t i = 0; i < values.size(); ++i) values[i] = combine(values[i], others[i], in[0].dtype());
    write_integers(values, out[0]);
  });
}

int64_t common_bits(int64_t x, int64_t y, DType /*dtype*/) { return x & y; }

int64_t shifted_left(int64_t x, int64_t amount, DType /*dtype*/) {
  return amount < 0 || amount > 63 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(x) << amount);
}

}  // namespace tensorlane
