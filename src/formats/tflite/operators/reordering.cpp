// Operators that put the same elements in another order.
#include <algorithm>

#include "formats/tflite/lowering.h"
#include "graph/shape_rules.h"

namespace tensorlane::tflite {
namespace {

Value reverse_v2(Builder& b, const Operator& op) {
  Value x = op.input(0);
  for (const int64_t axis : sorted_axes(op.ints(1), x.rank())) x = b.reverse(x, axis);
  return x;
}

// Reads the size of a block along each of the axes that follow the batch.
Ints read_block(const Operator& op) {
  Ints block = op.ints(1);
  if (element_count(block) == 0 || block.size() >= op.input(0).rank())
    invalid("cannot have blocks of ", block, " in ", op.input(0).shape());
  return block;
}

// Reads the padding or the cropping of those axes.
Pad read_borders(const Operator& op, size_t count) {
  const Ints amounts = op.ints(2, 2 * count);
  Pad borders{Ints(op.input(0).rank()), Ints(op.input(0).rank())};
  for (size_t i = 0; i < count; ++i) {
    borders.before[i + 1] = amounts[2 * i];
    borders.after[i + 1] = amounts[2 * i + 1];
  }
  pad_shape(op.input(0).shape(), borders);  // This checks the amounts.
  return borders;
}

// The position within a block goes in front of the batch, from the last axis to the first.
Value space_to_batch(Builder& b, const Operator& op) {
  const Ints block = read_block(op);
  Value x = b.pad(op.input(0), read_borders(op, block.size()));
  for (size_t axis = block.size(); axis > 0; --axis) {
    const int64_t step = block[axis - 1];
    const auto [outer, size, inner] = AxisSplit(x.shape(), axis);
    if (size % step != 0) invalid("blocks of ", block, " do not tile ", x.shape());
    Shape shape = x.shape();
    shape[0] *= step;
    shape[axis] /= step;
    x = b.reshape(b.transpose(b.reshape(x, {outer * size / step, step, inner}), {1, 0, 2}), shape);
  }
  return x;
}

Value batch_to_space(Builder& b, const Operator& op) {
  const Ints block = read_block(op);
  const Pad crops = read_borders(op, block.size());
  Value x = op.input(0);
  if (x.dim(0) % element_count(block) != 0) invalid("blocks of ", block, " cannot be made from ", x.shape());
  for (size_t axis = 1; axis <= block.size(); ++axis) {
    const int64_t step = block[axis - 1];
    const auto [outer, size, inner] = AxisSplit(x.shape(), axis);
    Shape shape = x.shape();
    shape[0] /= step;
    shape[axis] *= step;
    x = b.reshape(b.transpose(b.reshape(x, {step, outer * size / step, inner}), {1, 0, 2}), shape);
  }
  Shape counts = x.shape();
  for (size_t axis = 0; axis < counts.size(); ++axis) counts[axis] -= crops.before[axis] + crops.after[axis];
  return b.slice(x, {crops.before, Ints(counts.size(), 1)}, counts);
}

constexpr auto kOperators = std::to_array<Lowering>({
    {Code::BATCH_TO_SPACE_ND, batch_to_space},
    {Code::REVERSE_V2, reverse_v2},
    {Code::SPACE_TO_BATCH_ND, space_to_batch},
});

}  // namespace

Family reordering_operators() { return kOperators; }

}  // namespace tensorlane::tflite
