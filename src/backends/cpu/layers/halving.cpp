#include "backends/cpu/layers/halving.h"

#include <utility>

#include "backends/cpu/layers/stored.h"
#include "backends/cpu/simd/stored.h"

namespace tensorlane::cpu {
namespace {

// A matrix of this size is mostly an embedding table, which is to be held once.
constexpr size_t kLargest = 64 << 20;
// No copy is made once this much memory is in use.
constexpr size_t kMostInUse = size_t{1280} << 20;

}  // namespace

void halve_weights(Layer& layer, WeightCache& cache) {
  if (!layer.stored || !layer.stored->may_be_halved) return;
  simd::StoredMatrix& matrix = layer.stored->matrix;
  Bytes& values = layer.stored->parts[StoredWeights::kValues];
  const size_t count = matrix.depth * layer.out.channels;
  if (matrix.bits != 32 || count >= kLargest / sizeof(float)) return;
  const Bytes halves = cache.get(layer.node->inputs[1].constant().data->identity() + " halves", [&] {
    if (!simd::has_only_high_halves(values.data(), count) || uses_over(kMostInUse)) return Bytes();
    HeapBlock block = try_allocate(2 * count + Bytes::kSlack);
    if (!block) return Bytes();
    simd::copy_high_halves(values.data(), count, data_of(block));
    return Bytes::adopt(std::move(block), 2 * count);
  });
  if (!halves) return;
  values = halves;
  matrix.bits = 16;
  matrix.stride /= 2;
  matrix.is_halved = true;
}

}  // namespace tensorlane::cpu
