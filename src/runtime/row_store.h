// The memory of a tensor that grows along an axis, as a decoder's cache does.
#pragma once

#include <memory>

#include "graph/tensor.h"

namespace tensorlane {

// It holds the tensor with the growing axis first, so that each shorter tensor is a prefix of it, and they all share
// it. What has been written never changes.
struct RowStore {
  size_t axis;
  // Those after the first `used` are spare.
  Bytes bytes;
  size_t used;

  // Gives the tensor of this type in the ordinary layout.
  Tensor read(const TensorType& type) const;
};

using SharedRows = std::shared_ptr<RowStore>;

// Wraps the bytes of a tensor whose `axis` has been moved to the front.
SharedRows store_of(Bytes bytes, size_t axis = 0);

// Gives a store with the tensor of type `past`, which `store` has, and then `rows`. It is the same store, unless that
// has another axis first or has been continued already.
SharedRows extend(const SharedRows& store, const TensorType& past, size_t axis, const Bytes& rows);

}  // namespace tensorlane
