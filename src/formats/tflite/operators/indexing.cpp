// Operators that pick elements by index.

#include "ops/indexing.h"

#include "formats/tflite/lowering.h"

namespace tensorlane::tflite {
namespace {

Value gather(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::GatherOptions>();
  const Value indices = op.input(1);
  const int32_t batch = options.batch_dims();
  // Rows of int4 may come out as int8.
  const Value x =
      op.input(0).dtype() == DType::kInt4 ? b.reinterpret(op.input(0), op.declared_output().element) : op.input(0);
  return b.gather(x, indices, options.axis(), batch < 0 ? resolve_axis(batch, indices.rank()) : batch);
}

Value gather_slices(Builder& b, const Operator& op) { return gather_nd(b, op.input(0), op.input(1)); }

Value reverse_sequence(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::ReverseSequenceOptions>();
  return reverse_sequences(b, op.input(0), op.input(1), options.seq_dim(), options.batch_dim());
}

// LiteRT copies stored values, whatever scale the update declares.
Value dynamic_update_slice(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value update = b.reinterpret(op.input(1).require_dtype(x.dtype()), x.element());
  return b.update_slice(x, update, b.reshape(op.input(2), {std::ssize(x.shape())}));
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::DYNAMIC_UPDATE_SLICE, dynamic_update_slice},
    {Code::GATHER, gather},
    {Code::GATHER_ND, gather_slices},
    {Code::REVERSE_SEQUENCE, reverse_sequence},
});

}  // namespace

Family indexing_operators() { return kOperators; }

}  // namespace tensorlane::tflite
