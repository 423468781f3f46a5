// Operators that pick elements by index.
#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

Value gather(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::GatherOptions>();
  const Value indices = op.input(1);
  const int32_t batch = options.batch_dims();
  return b.gather(op.input(0), indices, options.axis(), batch < 0 ? resolve_axis(batch, indices.rank()) : batch);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::GATHER, gather},
});

}  // namespace

Family indexing_operators() { return kOperators; }

}  // namespace tensorlane::tflite
