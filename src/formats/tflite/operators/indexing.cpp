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

// The start is moved so that the update fits.
Value dynamic_update_slice(Builder& b, const Operator& op) {
  const Value x = op.input(0);
  const Value update = op.input(1).require_dtype(x.dtype());
  slice_shape(x.shape(), {Ints(x.rank(), 0), Ints(x.rank(), 1)}, update.shape());
  const Value starts = b.reshape(op.input(2), {std::ssize(x.shape())});
  if (x.rank() == 0 || update.count() == 0) return x.rank() == 0 ? update : x;
  return b.opaque_one({x, update, starts}, x.type(), [](Tensors in, Tensors out) {
    std::ranges::copy(in[0].bytes.as<std::byte>(), out[0].bytes.data());
    const Shape& box = in[1].shape();
    const Ints strides = strides_of(in[0].shape());
    const Ints wanted = read_integers(in[2]);
    int64_t start = 0;
    for (size_t axis = 0; axis < box.size(); ++axis) {
      start += std::clamp<int64_t>(wanted[axis], 0, in[0].shape()[axis] - box[axis]) * strides[axis];
    }
    StridedWalk rows(axes_between(box, 0, box.size() - 1), strides, start);
    const size_t size = size_of(in[0].dtype());
    for (size_t done = 0; done < in[1].bytes.size(); done += box.back() * size) {
      std::copy_n(in[1].bytes.data() + done, box.back() * size, out[0].bytes.data() + rows.next() * size);
    }
  });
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
