// A sparse tensor is a tree with a level for each axis, and one more for each axis that is cut into blocks. A dense
// level has every child. A compressed one lists the children of each parent, as a CSR matrix lists a row's columns.
#include "formats/tflite/sparsity.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/budget.h"

namespace tensorlane::tflite {
namespace {

Ints read_indices(fb::SparseIndexVector kind, const void* table) {
  const auto widen = [](const auto* vector) {
    return vector == nullptr || vector->values() == nullptr ? Ints()
                                                            : Ints(vector->values()->begin(), vector->values()->end());
  };
  switch (kind) {
    case fb::SparseIndexVector::Int32Vector: return widen(static_cast<const fb::Int32Vector*>(table));
    case fb::SparseIndexVector::Uint16Vector: return widen(static_cast<const fb::Uint16Vector*>(table));
    case fb::SparseIndexVector::Uint8Vector: return widen(static_cast<const fb::Uint8Vector*>(table));
    default: return {};
  }
}

void require(bool condition) {
  if (!condition) malformed("the indices of a sparse tensor do not fit its shape and its values");
}

// Takes the offsets, in the dense tensor, of one level's nodes, and gives those of the next.
Ints descend(const Ints& parents, const fb::DimensionMetadata& level, int64_t size, int64_t stride) {
  Ints children;
  const Ints segments = read_indices(level.array_segments_type(), level.array_segments());
  const Ints indices = read_indices(level.array_indices_type(), level.array_indices());
  const double dense = level.format() == fb::DimensionType::DENSE ? static_cast<double>(size) : 0;
  charge_work(static_cast<double>(segments.size() + indices.size()) + static_cast<double>(parents.size()) * dense);
  for (size_t i = 0; i < parents.size(); ++i) {
    if (level.format() == fb::DimensionType::DENSE) {
      for (int64_t index = 0; index < size; ++index) children.push_back(parents[i] + index * stride);
      continue;
    }
    require(i + 1 < segments.size() && segments[i] == std::ssize(children) && segments[i + 1] <= std::ssize(indices));
    require(segments[i + 1] - segments[i] <= size);
    for (int64_t at = segments[i]; at < segments[i + 1]; ++at) {
      require(indices[at] >= 0 && indices[at] < size);
      children.push_back(parents[i] + indices[at] * stride);
    }
  }
  return children;
}

}  // namespace

Bytes densify(const fb::SparsityParameters& sparsity, const Bytes& values, const TensorType& type) {
  const Ints order = ints_of(sparsity.traversal_order());
  const Ints blocked = ints_of(sparsity.block_map());
  const size_t rank = type.shape.size();
  require(length_of(sparsity.dim_metadata()) == order.size() && blocked.size() <= rank &&
          order.size() == rank + blocked.size() && std::ranges::is_permutation(order, iota(rank + blocked.size())));

  Shape sizes = type.shape;
  Ints strides = strides_of(sizes);
  for (const int64_t axis : blocked) {
    const size_t level = std::ranges::find(order, std::ssize(sizes)) - order.begin();
    const int64_t block = sparsity.dim_metadata()->Get(level)->dense_size();
    require(axis >= 0 && std::cmp_less(axis, rank) && block > 0 && sizes[axis] % block == 0);
    sizes.push_back(block);
    strides.push_back(Ints::value_type{strides[axis]});
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  Ints offsets{0};
  for (size_t level = 0; level < order.size(); ++level) {
    offsets = descend(offsets, *sparsity.dim_metadata()->Get(level), sizes[order[level]], strides[order[level]]);
  }
  const size_t size = size_of(type.dtype());
  require(offsets.size() <= values.size() / size);
  const Bytes dense = Bytes::zeroed(type.byte_size());
  for (size_t i = 0; i < offsets.size(); ++i)
    std::memcpy(dense.data() + offsets[i] * size, values.data() + i * size, size);
  return dense;
}

}  // namespace tensorlane::tflite
