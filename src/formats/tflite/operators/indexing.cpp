// Operators that pick elements by index.
#include <algorithm>

#include "formats/tflite/lowering.h"
#include "formats/tflite/operators/coordinates.h"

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

Value gather_nd(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const size_t depth = op.input(1).dim(-1);
  const Shape addressed = axes_between(x.shape(), 0, depth);
  const Value rows = b.reshape(x, joined({element_count(addressed)}, axes_between(x.shape(), depth)));
  return b.gather(rows, flat_offsets(b, op.input(1), addressed), 0);
}

Value reverse_sequence(Builder& b, const Operator& op) {
  const auto& options = op.options<fb::ReverseSequenceOptions>();
  const Value x = op.input(0);
  const size_t time = resolve_axis(options.seq_dim(), x.rank());
  const size_t batch = resolve_axis(options.batch_dim(), x.rank());
  const int64_t steps = x.shape()[time];
  const Value lengths = op.input(1).require_shape({x.shape()[batch]});
  const Value sources =
      b.opaque_one({lengths}, {DType::kInt32, {lengths.count(), steps}}, [steps](Tensors in, Tensors out) {
        Ints all;
        for (const int64_t length : read_integers(in[0])) {
          checked_index(length, steps + 1);
          for (int64_t i = 0; i < steps; ++i) all.push_back(i < length ? length - 1 - i : i);
        }
        write_integers(all, out[0]);
      });
  // A gather's batch axis comes first.
  Ints order = iota(x.rank());
  std::swap(order[0], order[batch]);
  return b.transpose(b.gather(b.transpose(x, order), sources, order[time], 1), order);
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
    {Code::GATHER_ND, gather_nd},
    {Code::REVERSE_SEQUENCE, reverse_sequence},
});

}  // namespace

Family indexing_operators() { return kOperators; }

}  // namespace tensorlane::tflite
